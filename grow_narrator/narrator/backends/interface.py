"""What the modes need from a language model."""

import threading
import time
from collections.abc import Generator
from typing import Protocol, TypedDict

from grow_narrator.host.errors import ModelError


class Message(TypedDict):
    role: str
    content: str


class AbandonedError(Exception):
    """Nobody is waiting for this reply any more. The model has not failed."""


class Deadline:
    def __init__(self, seconds: float, abandoned: threading.Event | None = None) -> None:
        self._seconds = seconds
        self._abandoned = abandoned
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Seconds left. Raises when there are none."""
        if self._abandoned and self._abandoned.is_set():
            raise AbandonedError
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
