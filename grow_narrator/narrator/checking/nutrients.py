"""Reading "hungry for nitrogen", "low Mg" and "too much N": an element, and the cue nearest to it."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.narrator.checking.vocabulary import Pattern

_CUE_REACH = 45
_CLAUSE_BREAK = re.compile(r"[;.]|\b(?:but|so|while|because|before|although)\b")
_NEXT_TO = re.compile(r" ?(?:(?:on|in|of|for|the|is|are|a|an|some|levels?) )*")
# A lone capital after a number is a unit (6500 K), and before a full stop an initial (P. infestans).
_CAPITAL_SYMBOL = re.compile(r"(?<![\w'’°])(?<!\d )(Mg|Ca|Fe|Mn|Zn|[NPK])(?![\w'’]|\. ?[A-Za-z]{2}|\.S)")  # noqa: RUF001
_RUN_TOGETHER = re.compile(r"\b(Ca|Mg|Fe|Mn|Zn|P)(Ca|Mg|Fe|Mn|Zn|K)\b")
_NOT_A_SYMBOL = re.compile(
    r"N/A|N[-:/ ]P[-:/ ]K|Santa Fe|(?i:tent|room|row|tray|plan|vitamin|camera|the letter) [NPK]\b"
    r"|(?i:\b(?:press|hotkey|shortcut|keyboard)):? \w\b(?:[^.;]*? [NPK](?= (?:to|for)\b))*|\b[NPK] key"
)


class NutrientUse(NamedTuple):
    start: int
    end: int
    how: Literal["name", "remedy", "kind"]
    condition: str
    allowed_by: frozenset[str]


class NutrientFinder:
    def __init__(self, vocabulary: dict[str, Any], catalogue: Catalogue, about_plants: Pattern) -> None:
        self._about_plants = about_plants
        self._description = Pattern([vocabulary["description"]])
        self._catalogue = catalogue
        self._symbols: dict[str, str] = vocabulary["symbols"]
        self._elements = {name: name for name in vocabulary["names"]} | vocabulary["nicknames"] | self._symbols
        one = rf"(?<![\w'])(?:{'|'.join(self._elements)})(?![\w'])"
        self._one = re.compile(one)
        self._list = re.compile(rf"{one}(?:,?(?: (?:or|and|nor|/|maybe|perhaps|possibly|even|of|an?))* {one})*")
        self._cues = {cue: Pattern([vocabulary[cue]]) for cue in ("shortage", "excess", "supply", "suspicion")}

    def spell_out_symbols(self, text: str) -> str:
        """Replace element symbols with names. Call this before lower-casing, since only case tells Mg from mg."""
        text = _RUN_TOGETHER.sub(r"\1/\2", _NOT_A_SYMBOL.sub(lambda idiom: idiom[0].lower(), text))
        return _CAPITAL_SYMBOL.sub(lambda symbol: self._symbols[symbol[0].lower()], text)

    def find(self, text: str) -> Iterator[NutrientUse]:
        for run in self._list.finditer(text):
            members = list(self._one.finditer(text, *run.span()))
            only_symbols = all(member[0] in self._symbols for member in members)
            strict = only_symbols and len(members) == 1
            if only_symbols and re.search(r"\d ?$", text[: run.start()]):
                continue
            cue, start, end = self._nearest_cue(text, run, adjacent_only=strict)
            if cue is None and only_symbols:
                continue
            if cue is None and self._about_plants.first_in(text) and not self._description.first_in(text):
                cue = "suspicion"
            for member in members:
                # The span takes in an adjoining cue, so that "short of iron" reads as one name.
                span = (
                    start if member is members[0] else member.start(),
                    end if member is members[-1] else member.end(),
                )
                yield self._use(self._elements[member[0]], cue, *span)

    def _nearest_cue(self, text: str, run: re.Match[str], adjacent_only: bool) -> tuple[str | None, int, int]:
        found = []
        for rank, (cue, pattern) in enumerate(self._cues.items()):
            for match in pattern.regex.finditer(text, max(0, run.start() - _CUE_REACH), run.end() + _CUE_REACH):
                between = (
                    text[match.end() : run.start()] if match.start() < run.start() else text[run.end() : match.start()]
                )
                adjacent = bool(_NEXT_TO.fullmatch(between))
                if _CLAUSE_BREAK.search(between) or (adjacent_only and (not adjacent or cue == "suspicion")):
                    continue
                joined = adjacent and cue in ("shortage", "excess")
                span = (min(run.start(), match.start()), max(run.end(), match.end())) if joined else run.span()
                found.append(((max(rank, 1), len(between)), (cue, *span)))
        return min(found)[1] if found else (None, *run.span())

    def _use(self, element: str, cue: str | None, start: int, end: int) -> NutrientUse:
        shortage, excess = (
            key if key in self._catalogue.conditions else f"other:{key}"
            for key in (f"{element}_deficiency", f"{element}_toxicity")
        )
        if cue in ("shortage", "excess"):
            condition = shortage if cue == "shortage" else excess
            return NutrientUse(start, end, "name", condition, frozenset([condition]))
        if cue == "supply":
            return NutrientUse(start, end, "remedy", shortage, frozenset([shortage]))
        return NutrientUse(start, end, "name" if cue else "kind", shortage, frozenset([shortage, excess]))
