"""A grammar of true phrasings: parsed from the templates' [a|b] notation, sampled, counted and compiled."""

import json
import math
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

_RESERVED = "[]|¶"
_STAND_INS = "\ue000\ue001\ue002\ue003"
_HIDE, _RESTORE = str.maketrans(_RESERVED, _STAND_INS), str.maketrans(_STAND_INS, _RESERVED)


def as_literal(text: str) -> str:
    """Keep a catalogue's own brackets from being read as notation."""
    return text.translate(_HIDE)


@dataclass(frozen=True)
class Grammar:
    """A sequence of fixed spans and choices."""

    parts: tuple["str | tuple[Grammar, ...]", ...]

    @classmethod
    def parse(cls, notation: str) -> "Grammar":
        # Templates are laid out for people: only spaces between words count.
        tidy = re.sub(r"(?<=[\[|]) | (?=[\]|.,;](?!\w))| (?=[\]|])", "", " ".join(notation.split()))
        if tidy.count("[") != tidy.count("]"):
            raise ValueError(f"Unbalanced brackets in a phrasing: {tidy}")
        return cls._options(iter(re.split(r"([\[\]|])", tidy)))[0]

    @classmethod
    def _options(cls, pieces: Iterator[str]) -> tuple["Grammar", ...]:
        options: list[list[str | tuple[Grammar, ...]]] = [[]]
        for piece in pieces:
            if piece == "]":
                break
            if piece == "|":
                options.append([])
            elif piece:
                options[-1].append(cls._options(pieces) if piece == "[" else piece.translate(_RESTORE))
        return tuple(cls(tuple(option)) for option in options)

    def sample(self, chance: random.Random) -> str:
        return "".join(part if isinstance(part, str) else chance.choice(part).sample(chance) for part in self.parts)

    def first(self) -> str:
        return "".join(part if isinstance(part, str) else part[0].first() for part in self.parts)

    def renderings(self) -> int:
        return math.prod(
            1 if isinstance(part, str) else sum(option.renderings() for option in part) for part in self.parts
        )

    def to_lark(self, lead: str = "") -> str:
        # The whole text is one terminal, or llguidance's greedy lexer would lose an option that is a prefix of another.
        return f"start: TEXT\nTEXT: {Grammar((lead, *self.parts))._expression()}"

    def _expression(self) -> str:
        return " ".join(
            json.dumps(part, ensure_ascii=False)
            if isinstance(part, str)
            else f"({' | '.join(option._expression() for option in part)})"
            for part in self.parts
        )
