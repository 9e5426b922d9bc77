"""Wording a brief with no model."""

import random
import re

from grow_narrator.narrator.language.brief import Brief

_WALKS = 12
_SMALL_WORDS = frozenset("that this with your from what which have them they then there leaf leaves plant".split())  # noqa: SIM905


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]{4,}", text.lower()) if word not in _SMALL_WORDS]


def repeated_words(text: str) -> int:
    words = content_words(text)
    return len(words) - len(set(words))


def plain_body(brief: Brief) -> str:
    """The least repetitive of a few seeded walks."""
    chance = random.Random(brief.seed)
    walks = (brief.body.walk(chance) for _ in range(_WALKS))
    return min(walks, key=lambda body: repeated_words(brief.around(body)))
