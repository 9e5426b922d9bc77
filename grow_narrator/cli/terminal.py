"""Printing. Results go to stdout and all else to stderr, and no text is interpreted as Rich markup."""

import json
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

    from grow_narrator.narrator.narration import Narration
    from grow_narrator.tent.records import StoredNarration
    from grow_narrator.verdicts.verdict import Verdict

Step = TypeVar("Step")

STATUS_STYLES = {"finding": "bold red", "worth_your_eyes": "bold yellow", "healthy": "bold green"}


def printable(text: str) -> str:
    """Replace unprintable characters with "?", since a file name can hold escape codes or bytes that are not text."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


@cache
def console() -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, soft_wrap=not sys.stdout.isatty())


def say(text: str = "", style: str | None = None) -> None:
    console().print(printable(text), style=style)


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(line: Any) -> None:
    # Write to the real stdout, since the proxy that Rich installs during a progress bar would wrap the line.
    print(json.dumps(line), file=getattr(sys.stdout, "rich_proxied_file", sys.stdout), flush=True)


def result_line(source: str, verdict: "Verdict", narration: "Narration | StoredNarration | None") -> dict[str, Any]:
    return {"source": source, "verdict": verdict.to_json(), "narration": narration.to_json() if narration else None}


def progress(steps: Sequence[Step], description: str) -> Iterable[Step]:
    if len(steps) < 2 or not sys.stderr.isatty():
        yield from steps
        return
    from rich.console import Console
    from rich.progress import Progress

    # When stdout is a terminal too, the bar uses its console, so that printed results stay above the bar.
    shared = sys.stdout.isatty()
    with Progress(console=console() if shared else Console(stderr=True), transient=True, redirect_stdout=shared) as bar:
        yield from bar.track(steps, description=description)


def choose(question: str, choices: dict[str, str]) -> str | None:
    """Ask on stderr for a number, a key or a key's first letter. None if the input has ended."""
    keys = list(choices)
    warn(f"? {question}")
    for number, text in enumerate(choices.values(), 1):
        warn(f"  {number:>2}  {text}")
    while line := sys.stdin.readline():
        typed = "_".join(line.lower().split())
        if typed in choices:
            return typed
        if len(begun := [key for key in keys if len(typed) == 1 and typed.isalpha() and key.startswith(typed)]) == 1:
            return begun[0]
        if typed in map(str, range(1, len(keys) + 1)):
            return keys[int(typed) - 1]
        warn(f"Type a number from 1 to {len(keys)}.")
    return None
