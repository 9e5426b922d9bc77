"""The plainest emergencies, caught by rules alone."""

from pathlib import Path

from grow_narrator.narrator.grounding.vocabulary import Pattern
from grow_narrator.narrator.grounding.wording import simplify, split_sentences
from grow_narrator.verdicts.host.user_text import read_toml


class PlainDangers:
    def __init__(self) -> None:
        rules = read_toml(Path(__file__).with_suffix(".toml"))
        self._danger, self._supposed = (
            Pattern(rules["patterns"][name], rules["parts"]) for name in ("danger", "supposed")
        )

    def stated_in(self, text: str) -> bool:
        for sentence in map(simplify, split_sentences(text.replace("mould", "mold"))):
            match = self._danger.regex.search(sentence)
            if match and not self._supposed.first_in(sentence[: match.start()].rpartition(",")[2]):
                return True
        return False
