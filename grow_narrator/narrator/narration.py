"""From a brief to a checked narration: the chosen mode first, and plain wording if that fails."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

from grow_narrator.host.errors import ModelError, UngroundedError
from grow_narrator.narrator.brief import Brief
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.checking.report import Violation
from grow_narrator.narrator.plain import plain_body

Mode = Literal["guided", "free", "plain"]
OnText = Callable[[str], None]
"""A callback that receives the narration in pieces, each of which has passed the checker."""
Draft = tuple[str, list[Violation]]
"""A candidate body for the narration, and any violations already found while it was written."""


@dataclass(frozen=True)
class Narration:
    text: str
    mode: Mode
    """The mode that really wrote the text."""
    model: str | None
    seconds: float
    cached: bool = False
    intent: str | None = None
    fallback: str | None = None
    """Why plain wording was used instead of the mode that was asked for."""
    rejected: tuple[Violation, ...] = ()
    """The violations in rejected drafts. They quote unchecked words, so they are for evals and not for growers."""

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        fields = {
            "text": self.text,
            "mode": self.mode,
            "model": self.model,
            "seconds": round(self.seconds, 4),
        }
        return fields | {"cached": self.cached} | ({"fallback": self.fallback} if self.fallback else {})


@dataclass(frozen=True)
class DraftSource:
    """A model, or the cache of what a model wrote before."""

    mode: Mode
    model: str | None
    drafts: Callable[[Brief], Generator[Draft, None, None]]
    is_cache: bool = False


def first_checked_draft(
    brief: Brief, checker: Checker, sources: list[DraftSource], on_text: OnText | None = None
) -> Narration:
    """Take the first draft that passes. `on_text` gets the opening at once, and the rest when it has passed."""
    started = time.perf_counter()
    show = on_text or (lambda _: None)
    intent = brief.question.intent if brief.question else None
    rejected: list[Violation] = []
    fallback = None

    def finished(body: str, source: DraftSource | None) -> Narration:
        text = brief.full_text(body)
        show(text.removeprefix(brief.opening))
        seconds = time.perf_counter() - started
        if source:
            return Narration(text, source.mode, source.model, seconds, source.is_cache, intent, None, tuple(rejected))
        return Narration(text, "plain", None, seconds, False, intent, fallback, tuple(rejected))

    _require(brief.problems(checker, brief.opening, finished=False))
    show(brief.opening)
    for source in sources:
        try:
            with closing(source.drafts(brief)) as drafts:
                for body, known_problems in drafts:
                    problems = known_problems or brief.problems(checker, brief.full_text(body))
                    if not problems:
                        return finished(body, source)
                    rejected += problems
                    fallback = "The model's wording did not pass the checker."
        except ModelError as error:
            fallback = str(error)
    body = plain_body(brief)
    _require(brief.problems(checker, brief.full_text(body)))
    return finished(body, None)


def _require(problems: tuple[Violation, ...]) -> None:
    if problems:
        raise UngroundedError(
            f"The catalogue's wording for this verdict fails the checker ({'; '.join(map(str, problems))})",
            "Reword that entry in your catalogue file.",
        )
