"""What the modes need from a language model."""

import time
from collections.abc import Generator
from typing import Protocol, TypedDict

from grow_narrator.verdicts.host.errors import ModelError


class Message(TypedDict):
    role: str
    content: str


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Seconds left. Raises when there are none."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise ModelError(
                f"The model took more than {self._seconds:g} seconds",
                "Raise timeout_seconds, or use a smaller model.",
            )
        return left


class Backend(Protocol):
    def stream(
        self, messages: list[Message], *, seed: int, temperature: float, max_tokens: int, deadline: Deadline
    ) -> Generator[str, None, None]:
        """Yield the reply in pieces. Any failure is a ModelError."""
