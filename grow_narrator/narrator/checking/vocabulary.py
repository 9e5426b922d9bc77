"""Loading the checker's vocabulary, which is data."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from grow_narrator.host.user_text import read_toml


@cache
def load_vocabulary(name: str) -> dict[str, Any]:
    return read_toml(Path(__file__).with_name(f"{name}.toml"))


class Pattern:
    """Alternatives that match whole words. Compiled on first use, since a short run needs few of them."""

    def __init__(self, alternatives: Iterable[str], parts: dict[str, str] | None = None) -> None:
        self._source = "|".join(alternatives)
        self._parts = parts or {}

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\w)(?:{self._with_parts(self._source)})(?!\w)")

    def _with_parts(self, source: str) -> str:
        return re.sub(r"\{([a-z_]+)\}", lambda part: self._with_parts(self._parts[part[1]]), source)

    def first_in(self, text: str) -> str | None:
        match = self.regex.search(text)
        return match[0] if match else None
