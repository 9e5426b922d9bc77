"""A grower's question, reduced to an intent and what it names. Its words never reach the language model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from grow_narrator.narrator.grounding.checker import Checker
from grow_narrator.narrator.grounding.wording import simplify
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

_FOLLOW_UPS: dict[Intent, str] = {
    "explain": r"why(?: not| is that| so| though)?|how come|how so"
    r"|meaning|what do you mean|like what|such as|go on|tell me more",
    "action": r"(?:and )?then(?: what)?|and|what (?:then|next|else)|next"
    r"|(?:and )?after that|how|anything else",
    "confidence": r"really|(?:are )?you sure|sure|seriously",
    "urgency": r"when|how soon|by when|is (?:that|it) (?:bad|serious|urgent)",
}


Course = Literal["quiet", "cleared", "new", "larger", "smaller", "steady", "continuing", "unknown"]


@dataclass(frozen=True)
class Trend:
    """How the present verdict stands to an earlier one, whose age is set."""

    course: Course
    earlier: Verdict


@dataclass(frozen=True)
class Question:
    text: str
    """For a follow-up, this is the question that set the subject."""
    intent: Intent
    about: Literal["another", "one_listed"] | None = None
    names_a_listed_condition: bool = False
    trend: Trend | None = None

    @property
    def allows_free_wording(self) -> bool:
        return self.intent not in FIXED_ANSWERS and self.about != "another"


def understand(
    text: str,
    verdict: Verdict,
    checker: Checker,
    route: Callable[[str], Intent],
    previous: Question | None = None,
) -> Question:
    text = text.encode(errors="replace").decode()  # Half an emoji is valid JSON, but no tokeniser takes it.
    named = checker.asked_about(verdict, text)
    if previous and (intent := follow_up(text)):
        refused = previous.intent in ("dose", "safety", "override") and intent in ("explain", "action")
        return replace(previous, intent=previous.intent if refused else intent)

    intent = route(text) if re.search(r"\w", text) else "unsure"
    conditions = verdict.candidates(checker.catalogue)
    own = [meaning for meaning in named if meaning.allowed_by.intersection(conditions)]
    listed = any(meaning.how != "kind" for meaning in own)
    # "Is it X?" with an X that the vocabulary lacks is still a condition that the verdict lacks.
    if len(own) < len(named) or (intent == "is_it_x" and not named):
        return Question(text, intent, "another", listed)
    undecided = verdict.is_undecided(checker.catalogue)
    return Question(text, intent, "one_listed" if listed and undecided else None, listed)


def follow_up(text: str) -> Intent | None:
    words = re.sub(r"^(?:(?:ok|okay|but|so|hmm|right) )+", "", " ".join(re.findall(r"\w+", simplify(text))))
    return next((intent for intent, pattern in _FOLLOW_UPS.items() if re.fullmatch(pattern, words)), None)
