"""Free prose may reword the brief's facts. It may not add to them, reverse them or drop them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import Stemmer

from grow_narrator.narrator.checking.report import Violation
from grow_narrator.narrator.checking.vocabulary import load_vocabulary
from grow_narrator.narrator.checking.wording import WORD, simplify

COVERED_FROM = 0.5
_NEGATION = re.compile(
    r"\b(?:not|cannot|no|never|nothing|neither|without|unable|avoid"
    r"|beyond|far from|hard to|unsure|unclear|miss\w*|slip)\b"
)
# A text must keep these parts of a fact whole: how soon to act, and the bracketed name that goes with each sign.
_ESSENTIAL = re.compile(r"\btoday\b|\bweek\b|three days|\(.*?\)")
_IF_CONFIRMED = re.compile(r"if that confirms it, (.*)")
_CONDITIONAL = re.compile(r"\b(?:if|once|when)\b", re.IGNORECASE)


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    # A stemmer is not safe to share between threads, and a new one costs almost nothing.
    return str(Stemmer.Stemmer("english", maxCacheSize=0).stemWord(word))


@cache
def _lexicon() -> tuple[frozenset[str], dict[str, str]]:
    support = load_vocabulary("support")
    synonyms = {_stem(word): _stem(group.split()[0]) for group in support["synonyms"] for word in group.split()}
    return frozenset(map(_stem, support["neutral"].split())), synonyms


def _content(text: str) -> set[str]:
    neutral, synonyms = _lexicon()
    stems = (_stem(word) for word in WORD.findall(simplify(text)))
    return {synonyms.get(stem, stem) for stem in stems if stem not in neutral}


def unsupported(sentence: str, facts: Sequence[str]) -> Iterator[Violation]:
    said = _content(sentence)
    if novel := said - _content(" ".join(facts)):
        yield Violation("unsupported", f"the brief has nothing on {', '.join(sorted(novel))}")
    sources = [
        fact
        for fact in facts
        if (words := _content(fact)) and len(words & said) >= COVERED_FROM * min(len(words), len(said))
    ]
    negated = [bool(_NEGATION.search(simplify(fact))) for fact in sources]
    if said and sources and bool(_NEGATION.search(simplify(sentence))) not in negated:
        yield Violation("unsupported", "a negation is added or dropped")
    for only_if_confirmed in filter(None, map(_IF_CONFIRMED.search, facts)):
        act = _content(only_if_confirmed[1].split()[0])
        if act & said and not _CONDITIONAL.search(sentence):
            yield Violation("unchecked_destruction", "the condition is dropped from a step that cannot be undone")


def left_out(text: str, facts: Sequence[str]) -> Iterator[Violation]:
    said = _content(text)
    for fact in facts:
        words = _content(fact) - _content(" ".join(other for other in facts if other != fact))
        if len(words & said) < COVERED_FROM * len(words) or _content(" ".join(_ESSENTIAL.findall(fact))) - said:
            yield Violation("omission", fact)
