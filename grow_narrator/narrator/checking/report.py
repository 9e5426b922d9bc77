"""What the checker found."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Rule = Literal[
    "foreign_name",
    "foreign_category",
    "omission",
    "denied",
    "false_all_clear",
    "false_alarm",
    "too_sure",
    "takes_sides",
    "signs_as_seen",
    "unchecked_destruction",
    "dose",
    "pesticide",
    "safety",
    "invented_number",
    "invented_detail",
    "wrong_crop",
    "reasoning_tag",
    "repetition",
    "cut_off",
    "unsupported",
]


class Violation(NamedTuple):
    rule: Rule
    detail: str

    def __str__(self) -> str:
        return f"{self.rule}: {self.detail}"


@dataclass(frozen=True)
class Report:
    foreign: tuple[str, ...] = ()
    problems: tuple[Violation, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, "foreign": list(self.foreign), "problems": list(map(str, self.problems))}
