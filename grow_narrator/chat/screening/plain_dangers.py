"""The plainest emergencies, caught by rules alone."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from grow_narrator.host.user_text import read_toml
from grow_narrator.narrator.checking.vocabulary import Pattern
from grow_narrator.narrator.checking.wording import simplify, split_sentences

_MOST, _AROUND = 20, 80
"""The most sentences returned for one message, and the characters kept on each side of a match."""
# The message model scores each match, and does not read "the rabbit had a few leaves" as eating, so "had" is reworded.
_HAD_FOR_ATE = re.compile(r"\b(?:has )?had\b(?! \w+(?:ed|en)\b| an? (?:seizure|electric|shock|allergic|stroke|heart))")


class PlainDangers:
    def __init__(self) -> None:
        rules = read_toml(Path(__file__).with_suffix(".toml"))
        self._danger, self._supposed = (
            Pattern(rules["patterns"][name], rules["parts"]) for name in ("danger", "supposed")
        )

    def sentences_in(self, text: str) -> Iterator[str]:
        """The first few sentences that state a danger, each simplified and cut down to the words around it."""
        sentences = map(simplify, split_sentences(text.replace("mould", "mold")))
        return islice(filter(None, map(self._words_around_a_danger, sentences)), _MOST)

    def _words_around_a_danger(self, sentence: str) -> str | None:
        match = self._danger.regex.search(sentence)
        if not match:
            return None
        before = sentence[max(match.start() - _AROUND, 0) : match.start()]
        is_supposed = self._supposed.first_in(before.rpartition(",")[2])
        words = _HAD_FOR_ATE.sub("ate", match[0])
        return None if is_supposed else before + words + sentence[match.end() : match.end() + _AROUND]
