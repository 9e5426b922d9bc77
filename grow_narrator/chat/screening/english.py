"""Telling whether a message is in another language, without mistaking short English full of growers' jargon."""

import re
from functools import cache
from pathlib import Path

from grow_narrator.narrator.checking.wording import fold

WORDS_FILE = Path(__file__).with_name("english_words.txt")
UNKNOWN_SHARE_FROM = 0.5
"""The share of a message's words that must be missing from the word list before py3langid is asked."""
LEAD_NEEDED = 10
"""How far another language must lead English, in py3langid's log-likelihood."""
# A cry for help of one or two words is too short for py3langid, so these are listed. None is an English word.
_CRIES_FOR_HELP = frozenset(
    """aiuto ajuda ajutor ambulancia apua auxilio ayuda ayudame bachao duele emergencia feu feuer fogo fuego fuoco
    giftig hilfe hjalp hjelp hjælp hulp imdat incendie incendio krankenwagen notfall pomoc pomocy pozar quema
    ratunku saklolo secours segitseg socorro tolong tulong urgence veleno veneno vergiftet yangin yardim""".split()  # noqa: SIM905
)


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", text.lower())


@cache
def _known_words() -> frozenset[str]:
    return frozenset(WORDS_FILE.read_text(encoding="utf-8").split())


def is_another_language(text: str) -> bool:
    """The English word list is tried first. It settles nearly every English message, so py3langid is seldom loaded."""
    words = words_of(text)
    if not _CRIES_FOR_HELP.isdisjoint(words_of(fold(text))):
        return True
    unknown = sum(word not in _known_words() for word in words)
    if not words or unknown < UNKNOWN_SHARE_FROM * len(words):
        return False
    import py3langid

    scores: dict[str, float] = dict(py3langid.rank(text.lower()))
    return max(scores.values()) - scores["en"] > LEAD_NEEDED
