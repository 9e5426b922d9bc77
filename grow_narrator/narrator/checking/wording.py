"""Normalising text to the spelling that the vocabulary is written in."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

WORD = re.compile(r"[a-z0-9]+(?:'s)?")

_LIST_ITEM = re.compile(r"\n[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\bpv\.)(?<!e\.g\.)(?<!i\.e\.)[\"')”’]*\s+|\n\s*\n")  # noqa: RUF001
_LOOKALIKES = str.maketrans("’‘аеорсхіуѕο", "''aeopcxiyso")  # noqa: RUF001
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bcan'?t\b|\bcan not\b", "cannot"),
        (r"\bwon'?t\b", "will not"),
        (r"n't\b|(?:(?<=\bdo)|(?<=\bis)|(?<=\bdoes))nt\b", " not"),
        (r"\b(it|that|there|she|what|here|all|everything|nothing|something)'s\b", r"\1 is"),
        (r"'re\b", " are"),
        (r"'m\b", " am"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"[*`\"“”]|'(?!s\b)", ""),
        (r"\s[-–]+\s|—|[()\[\]]", ", "),  # noqa: RUF001
        (r"[-‐‑–_@]", " "),  # noqa: RUF001
        (r"(?<!\d)/|/(?!\d)", " / "),
        (r"&|\+", " and "),
    )
]


def split_sentences(text: str) -> list[str]:
    """The text's sentences. A bulleted list stays in the sentence that introduces it."""
    return [part.strip() for part in _SENTENCE_END.split(_LIST_ITEM.sub(", ", text)) if part.strip()]


def fold(text: str) -> str:
    """Drop accents and invisible characters, and replace look-alike letters."""
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text.translate(_LOOKALIKES))
    return "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))


def simplify(text: str) -> str:
    """Lower case, with contractions spelt out and only the punctuation that carries meaning."""
    text = fold(text).lower()
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return " ".join(text.split()).replace(" ,", ",")


def singular(word: str) -> str:
    word = word.removesuffix("'s")
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


class Speller:
    """Corrects misspellings of the words that name conditions, and leaves all other words alone."""

    def __init__(self, variants: Mapping[str, str], targets: Iterable[str], real_words: Iterable[str]) -> None:
        self._variants = variants
        self._by_initial: dict[str, list[str]] = {}
        for target in sorted(set(targets)):
            self._by_initial.setdefault(target[0], []).append(target)
        self._real = frozenset(map(singular, real_words))
        self._correct = lru_cache(maxsize=20_000)(self._nearest)

    def __call__(self, text: str) -> str:
        return WORD.sub(lambda word: self._correct(word[0]), text)

    def _nearest(self, word: str) -> str:
        if word in self._variants:
            return self._variants[word]
        if len(word) < 6 or singular(word) in self._real:
            return word
        candidates = self._by_initial.get(word[0], ())
        match = process.extractOne(word, candidates, scorer=OSA.distance, score_cutoff=1 if len(word) < 9 else 2)
        return match[0] if match and singular(match[0]) != singular(word) else word
