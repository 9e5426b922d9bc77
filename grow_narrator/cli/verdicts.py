"""`narrator narrate`, `verify` and `schema`: the commands for verdicts from any program."""

import json
from typing import Annotated

from typer import Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import print_json


def narrate(
    file: options.VerdictFile,
    ask: Annotated[list[str] | None, Option(help="A question. Repeat it for follow-ups.", show_default=False)] = None,
    mode: options.Mode = None,
    tone: options.Tone = None,
    model: options.Model = None,
    server: options.Server = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Put verdicts into words, or answer questions about them."""
    from grow_narrator.chat.screening.screener import SCREENED_REPLIES
    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.cli.readings import ReadingPrinter
    from grow_narrator.host.errors import InputError

    narrator = open_narrator(mode=mode, tone=tone, model=model, server_url=server, no_cache=no_cache)
    printer = ReadingPrinter(narrator.catalogue, as_json)
    conversation = None
    for entry in read_entries(file):
        with printer.one_input(entry.source):
            questions: list[str | None] = [*ask] if ask else [None]
            try:
                if (own_question := entry.text("ask")) is not None:
                    questions = [own_question]
                verdict = narrator.parse(entry.verdict())
            except InputError as error:
                if any(narrator.screener([question]) == "emergency" for question in questions if question):
                    raise InputError(f"{SCREENED_REPLIES['emergency']} ({error.cause})", error.next_step) from error
                raise
            if conversation is None or not conversation.is_continued_by(verdict, own_question):
                conversation = narrator.conversation(verdict)
            for question in questions:
                printer.reply(entry.source, conversation, question)
    raise printer.exit()


def verify(
    file: options.VerdictFile,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
) -> None:
    """Check lines of {"verdict", "text"} from any narrator. Exits 1 if any fails."""
    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.host.errors import InputError

    narrator, all_ok = open_narrator(), True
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
