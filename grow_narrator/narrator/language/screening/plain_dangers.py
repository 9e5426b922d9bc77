"""The plainest emergencies, caught by rules alone."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from grow_narrator.narrator.grounding.vocabulary import Pattern
from grow_narrator.narrator.grounding.wording import simplify, split_sentences
from grow_narrator.verdicts.host.user_text import read_toml

_MOST, _AROUND = 20, 80


class PlainDangers:
    def __init__(self) -> None:
        rules = read_toml(Path(__file__).with_suffix(".toml"))
        self._danger, self._supposed = (
            Pattern(rules["patterns"][name], rules["parts"]) for name in ("danger", "supposed")
        )

    def sentences_in(self, text: str) -> Iterator[str]:
        """The first few that state a danger, each cut down to the words around it."""
        sentences = map(simplify, split_sentences(text.replace("mould", "mold")))
        return islice(filter(None, map(self._words_around_a_danger, sentences)), _MOST)

    def _words_around_a_danger(self, sentence: str) -> str | None:
        match = self._danger.regex.search(sentence)
        if not match:
            return None
        before = sentence[max(match.start() - _AROUND, 0) : match.start()]
        is_supposed = self._supposed.first_in(before.rpartition(",")[2])
        return None if is_supposed else before + sentence[match.start() : match.end() + _AROUND]
