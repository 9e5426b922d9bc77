"""The errors that are shown to the user. Each names its cause and the next step."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

_ALIKE_FROM = 0.8
_PLAINER = {
    "tuple_type": "give a list in square brackets",
    "float_type": "give a number, with no quotes",
    "datetime_from_date_parsing": "give a time such as 2026-03-02T10:30",
}


class NarratorError(Exception):
    """Something that the user can put right."""

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.cause.rstrip('.')}{'' if self.cause.endswith('?') else '.'} {self.next_step}"


class InputError(NarratorError):
    """A file, a line of one, or a question cannot be used."""


class PhotoError(InputError):
    """A photo cannot be decoded."""


class VerdictError(InputError):
    """A verdict is malformed or contradicts itself."""


class NotFoundError(InputError):
    """There is no such camera, reading, episode or frame."""


class CameraError(NarratorError):
    """A camera gave no picture. The message never holds its password."""


class HistoryError(NarratorError):
    """The history cannot be read or written just now. What it held is unharmed."""


class NetworkError(NarratorError):
    """An address is outside the LAN, or did not answer."""


class RefusedError(NetworkError):
    """The other end was reached, but refused this particular message."""


class SettingsError(NarratorError):
    """A setting, or the user's catalogue file, is wrong."""


class PackError(NarratorError):
    """A crop pack cannot be read, trained or imported."""


class ModelError(NarratorError):
    """A model cannot be fetched, loaded or run."""


class DamagedModelError(ModelError):
    """A model's file is there, but cannot be loaded."""


class UngroundedError(NarratorError):
    """Even the plain wording fails the checker, so nothing may be shown."""


def did_you_mean(unknown: str, valid: Iterable[str]) -> str:
    """A clause that suggests the nearest valid name, or "" if none is close, since a far-off one would mislead."""
    typed, choices = unknown[:80].lower(), {choice.lower(): choice for choice in valid}
    slips = get_close_matches(typed, choices, n=1, cutoff=_ALIKE_FROM)
    words = set(re.findall(r"[^\W_]+", typed))
    longer_names = [choice for choice in choices if words and words <= set(re.findall(r"[^\W_]+", choice))]
    nearest = slips or longer_names
    return f"; the nearest valid one is {choices[nearest[0]]!r}" if nearest else ""


def describe_fields(error: "ValidationError", known_fields: Iterable[str] = ()) -> str:
    """Put pydantic's report on one line, field by field."""
    known = list(known_fields)
    parts = []
    for fault in error.errors(include_url=False)[:5]:
        field = ".".join(str(step)[:60] for step in fault["loc"])
        message = _PLAINER.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            message = "no such field" + did_you_mean(str(fault["loc"][-1]), known)
        parts.append(f"{field}: {message}" if field else message)
    return "; ".join(parts)


def describe_failure(error: Exception) -> str:
    """A message for the user. An unexpected error's own text may hold a password, so only its type is given."""
    return str(error) if isinstance(error, NarratorError) else f"It failed with {type(error).__name__}. See the log."
