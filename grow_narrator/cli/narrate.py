"""`narrator narrate`: verdicts from anywhere, in words."""

from typing import Annotated

from typer import Option

from grow_narrator.cli import options
from grow_narrator.cli.opening import open_narrator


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
    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.cli.readings import ReadingPrinter
    from grow_narrator.narrator.language.fixed_replies import SCREENED_REPLIES
    from grow_narrator.verdicts.host.errors import InputError

    narrator = open_narrator(mode=mode, tone=tone, model=model, server_url=server, no_cache=no_cache)
    printer = ReadingPrinter(narrator.catalogue, as_json)
    conversation = None
    for entry in read_entries(file):
        with printer.one_input(entry.source):
            own_question = entry.text("ask")
            questions: list[str | None] = [*ask] if ask and own_question is None else [own_question]
            try:
                verdict = narrator.parse(entry.verdict())
            except InputError as error:
                if any(narrator.screen([question]) == "emergency" for question in questions if question):
                    raise InputError(f"{SCREENED_REPLIES['emergency']} ({error.cause})", error.next_step) from error
                raise
            # Consecutive lines that ask about one verdict are one conversation.
            if conversation is None or conversation.verdict != verdict or own_question is None:
                conversation = narrator.conversation(verdict)
            for question in questions:
                printer.reply(entry.source, conversation, question)
    raise printer.exit()
