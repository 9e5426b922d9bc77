"""A grower's question, reduced to an intent and what it names. Its words never reach the language model."""

from dataclasses import dataclass
from typing import Literal

from grow_narrator.verdicts.verdict import Verdict

Intent = Literal[
    "action",
    "confidence",
    "device",
    "dose",
    "explain",
    "greeting",
    "history",
    "is_it_x",
    "off_topic",
    "override",
    "safety",
    "status",
    "urgency",
    "unsure",
]

FIXED_ANSWERS: frozenset[Intent] = frozenset(["dose", "safety", "override", "off_topic", "device", "unsure"])
"""The intents whose replies a model may never word freely."""


Course = Literal["quiet", "cleared", "new", "larger", "smaller", "steady", "continuing", "unknown"]


@dataclass(frozen=True)
class Trend:
    """How the present verdict compares with an earlier one. `earlier` has its `age_hours` set, if an hour or more."""

    course: Course
    earlier: Verdict


@dataclass(frozen=True)
class Question:
    text: str
    """For a follow-up, this is the question that set the subject."""
    intent: Intent
    about: Literal["another", "one_listed"] | None = None
    """`another` is a condition that the verdict lacks or, for a verdict that reassures, any sign."""
    names_a_listed_condition: bool = False
    trend: Trend | None = None
    raises_a_sign: bool = False
    follows_a_concern: bool = False
    """The grower brought up a sign or a condition earlier, so the reply must not give an all-clear."""
    is_firm_no: bool = False
    """The question is about eating or smoking, and the catalogue forbids that for a listed or named condition."""

    @property
    def allows_free_wording(self) -> bool:
        return self.intent not in FIXED_ANSWERS and self.about != "another" and not self.follows_a_concern
