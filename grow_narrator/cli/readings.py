"""Showing verdicts and narrations, as prose or as JSON Lines."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from grow_narrator.chat.conversation import Conversation
from grow_narrator.cli.terminal import STATUS_STYLES, console, print_json, printable, result_line, say, warn
from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, UngroundedError
from grow_narrator.narrator.narration import Narration
from grow_narrator.verdicts.verdict import Verdict


class ReadingPrinter:
    def __init__(self, catalogue: Catalogue, as_json: bool) -> None:
        self._catalogue = catalogue
        self._as_json = as_json
        self._fallbacks_told: set[str] = set()
        self.has_failed = False

    @contextmanager
    def one_input(self, source: str) -> Iterator[None]:
        """Report an error in one input as a single line, and carry on with the other inputs."""
        try:
            yield
        except (InputError, UngroundedError) as error:
            self.has_failed = True
            if self._as_json:
                print_json({"source": source, "error": str(error)})
            else:
                warn(str(error) if source in str(error) else f"{source}: {error}")

    def exit(self) -> typer.Exit:
        return typer.Exit(1 if self.has_failed else 0)

    def verdict_only(self, source: str, verdict: Verdict) -> None:
        if self._as_json:
            print_json(result_line(source, verdict, None))
        else:
            say(source, "dim")
            say(verdict.summary(self._catalogue), STATUS_STYLES.get(verdict.status, "bold"))

    def reply(self, source: str, conversation: Conversation, ask: str | None = None) -> None:
        if self._as_json:
            narration = conversation.reply(ask)
            line = result_line(source, conversation.verdict, narration)
            print_json(line | ({"intent": narration.intent} if narration.intent else {}))
        else:
            if ask is None or not conversation.screen(ask):
                self.verdict_only(source, conversation.verdict)
            narration = self._streamed(lambda on_text: conversation.reply(ask, on_text), ask)
        if narration.fallback and narration.fallback not in self._fallbacks_told:
            self._fallbacks_told.add(narration.fallback)
            warn(f"Plain mode answered, with no language model. {narration.fallback}")

    def _streamed(self, reply: Callable[[Callable[[str], None]], Narration], ask: str | None) -> Narration:
        pieces: list[str] = []

        def show(piece: str) -> None:
            if ask is not None and not pieces:
                say(f"> {ask}", "italic")
            pieces.append(piece)
            if sys.stdout.isatty():
                say(piece.strip())
            else:
                console().print(printable(piece), end="")

        narration = reply(show)
        console().print(end="\n" if sys.stdout.isatty() else "\n\n")
        return narration
