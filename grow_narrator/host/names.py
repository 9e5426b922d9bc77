"""Ids and choices, however they are typed."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BeforeValidator

from grow_narrator.host.errors import did_you_mean

_BETWEEN_WORDS = re.compile(r"[\s_-]+")


def as_id(text: str) -> str:
    """`Late Blight` and `late-blight.` both mean `late_blight`."""
    return _BETWEEN_WORDS.sub("_", unicodedata.normalize("NFKC", text).strip().rstrip(".").lower())


def one_of(choices: Any, spellings: Mapping[str, str] | None = None) -> BeforeValidator:
    """A validator that accepts loose spellings for a field whose type is the Literal `choices`."""

    def resolve(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        key = (spellings or {}).get(as_id(value), as_id(value))
        if key not in (valid := get_args(choices)):
            nearest = did_you_mean(key, valid) if len(valid) > 3 else ""
            hint = nearest or f"; choose from {', '.join(map(repr, valid))}"
            raise ValueError(f"{value[:60]!r} is unknown{hint}")
        return key

    return BeforeValidator(resolve)
