"""`narrator narrate`, `verify` and `schema`: the commands that take verdicts from anywhere."""

import json
from typing import Annotated

from typer import Argument, Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.terminal import print_json

File = Annotated[str, Argument(help="A JSON or JSON Lines file, or - for stdin.", show_default=False)]


def narrate(
    file: File,
    ask: Annotated[list[str] | None, Option(help="A question. Repeat it for follow-ups.", show_default=False)] = None,
    mode: options.Mode = None,
    tone: options.Tone = None,
    model: options.Model = None,
    server: options.Server = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Put verdicts into words, or answer questions about them."""
    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.cli.readings import ReadingPrinter
    from grow_narrator.narrator.service.narrator import Narrator

    narrator = Narrator(mode=mode, tone=tone, model=model, server_url=server, cache=False if no_cache else None)
    printer = ReadingPrinter(narrator.catalogue, as_json)
    conversation = None
    for entry in read_entries(file):
        with printer.one_input(entry.source):
            verdict, own_question = narrator.parse(entry.verdict()), entry.text("ask")
            # Consecutive lines that ask about one verdict are one conversation.
            if conversation is None or conversation.verdict != verdict or own_question is None:
                conversation = narrator.conversation(verdict)
            for question in ask if ask and own_question is None else [own_question]:
                printer.reply(entry.source, conversation, question)
    raise printer.exit()


def verify(
    file: File,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
) -> None:
    """Check lines of {"verdict", "text"} from any narrator. Exits 1 if any fails."""
    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.narrator.service.narrator import Narrator
    from grow_narrator.verdicts.host.errors import InputError

    narrator, all_ok = Narrator(), True
    for entry in read_entries(file):
        try:
            text = entry.text("text")
            if text is None or "verdict" not in entry.fields():
                raise InputError('A line needs "verdict" and "text"', "Add the one that is missing.")
            line = narrator.verify(entry.verdict(), text, entry.text("ask")).to_json()
        except InputError as error:
            line = {
                "ok": False,
                "foreign": [],
                "problems": [f"bad_input: {error}"],
                "source": entry.source,
                "error": str(error),
            }
        all_ok &= line["ok"]
        print_json(line)
    raise Exit(0 if all_ok else 1)


def schema() -> None:
    """Print the verdict's JSON Schema."""
    from grow_narrator.verdicts.verdict import Verdict

    print(json.dumps(Verdict.json_schema(), indent=2))
