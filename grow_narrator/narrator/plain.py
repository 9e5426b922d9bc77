"""Wording a brief with no model."""

import random
import re

from grow_narrator.narrator.brief import Brief

_SAMPLES = 12
_SMALL_WORDS = re.compile(r"that|this|with|your|from|what|which|have|the[mny]|there|leaf|leaves|plant")


def content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]{4,}", text.lower()) if not _SMALL_WORDS.fullmatch(word)]


def repeated_words(text: str) -> int:
    words = content_words(text)
    return len(words) - len(set(words))


def plain_body(brief: Brief) -> str:
    """The least repetitive of a few seeded samples of the grammar."""
    chance = random.Random(brief.seed)
    samples = (brief.body.sample(chance) for _ in range(_SAMPLES))
    return min(samples, key=lambda body: repeated_words(brief.full_text(body)))
