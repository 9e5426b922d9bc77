"""`narrator narrate`: verdicts from anywhere, in words."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from grow_narrator.cli import options
from grow_narrator.cli.opening import open_narrator

if TYPE_CHECKING:
    from grow_narrator.app.narrator import Conversation
    from grow_narrator.verdicts.verdict import Verdict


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
    from grow_narrator.chat.screening.fixed_replies import SCREENED_REPLIES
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
                if any(narrator.screen([question]) == "emergency" for question in questions if question):
                    raise InputError(f"{SCREENED_REPLIES['emergency']} ({error.cause})", error.next_step) from error
                raise
            if conversation is None or not _continues(conversation, verdict, own_question):
                conversation = narrator.conversation(verdict)
            for question in questions:
                printer.reply(entry.source, conversation, question)
    raise printer.exit()


def _continues(conversation: "Conversation", verdict: "Verdict", question: str | None) -> bool:
    """Consecutive lines that ask about one verdict are one conversation.

    A file's lines may also be separate cases, so an emergency carries over only to one with no subject of its own.
    """
    from grow_narrator.chat.screening.follow_ups import has_no_subject

    if question is None or conversation.verdict != verdict:
        return False
    return conversation.screen(question) != "still_an_emergency" or has_no_subject(question)
