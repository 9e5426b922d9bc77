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

_CONSUMING = re.compile(
    r"\b(?:smok\w+|vap(?:e|ed|ing|ori[sz]\w+)|dab\w*|toke|joints?|bong|eat|edibles?|consum\w+|cook|bake|hash|rosin"
    r"|extract\w*|tincture|\w*butter|brownies|tea|juice|sauce|salad|sell|usable|still (?:use|good|ok|safe)|it safe\W*$"
    r"|(?:use|salvage|keep|dry|cure|harvest) (?:the rest|the (?:good|other) \w+|(?:it|them|the buds?) anyway))(?!\w)"
)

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
    """`another` is a condition that the verdict lacks or, for a verdict that reassures, any sign."""
    names_a_listed_condition: bool = False
    trend: Trend | None = None
    raises_a_sign: bool = False
    follows_a_concern: bool = False
    """The grower brought up a sign or a condition earlier, so a verdict that reassures may not."""
    is_firm_no: bool = False
    """It asks about eating or smoking, and the catalogue forbids that for a condition that is listed or named."""

    @property
    def allows_free_wording(self) -> bool:
        return self.intent not in FIXED_ANSWERS and self.about != "another" and not self.follows_a_concern


def understand(
    text: str,
    verdict: Verdict,
    checker: Checker,
    route: Callable[[str], Intent],
    hears_a_sign: Callable[[str], bool],
    previous: Question | None = None,
) -> Question:
    text = text.encode(errors="replace").decode()  # Half an emoji is valid JSON, but no tokeniser takes it.
    named = checker.asked_about(verdict, text)
    if previous and (intent := follow_up(text)):
        refused = previous.intent in ("dose", "safety", "override") and intent in ("explain", "action")
        stays = refused or previous.is_firm_no
        return replace(previous, intent=previous.intent if stays else intent)

    intent = route(text) if re.search(r"\w", text) else "unsure"
    conditions = verdict.candidates(checker.catalogue)
    own = [meaning for meaning in named if meaning.allowed_by.intersection(conditions)]
    listed = any(meaning.how != "kind" for meaning in own)
    sign = checker.raises_a_sign(verdict, text) or (not named and hears_a_sign(text))
    is_firm_no = bool(_CONSUMING.search(simplify(text))) and _forbids_consuming(verdict, text, checker)
    question = Question(
        text, "safety" if is_firm_no else intent, None, listed, raises_a_sign=sign, is_firm_no=is_firm_no
    )
    # "Is it X?" with an X that the vocabulary lacks is still a condition that the verdict lacks.
    if len(own) < len(named) or (question.intent == "is_it_x" and not named) or (sign and verdict.reassures):
        return replace(question, about="another")
    return replace(question, about="one_listed") if listed and verdict.is_undecided(checker.catalogue) else question


def _forbids_consuming(verdict: Verdict, text: str, checker: Checker) -> bool:
    """A word as wide as "disease" is left out, and "mould" is not."""
    catalogue = checker.catalogue
    named = [mention.meaning for sentence in checker.finder.read(text) for mention in sentence.mentions]
    meant = {key for meaning in named if not meaning.deniable for key in meaning.allowed_by}
    conditions = meant.intersection(catalogue.conditions).union(verdict.candidates(catalogue))
    return any(catalogue.advice(key, verdict.crop).forbids_consuming for key in conditions)


def follow_up(text: str) -> Intent | None:
    words = re.sub(r"^(?:(?:ok|okay|but|so|hmm|right) )+", "", " ".join(re.findall(r"\w+", simplify(text))))
    return next((intent for intent, pattern in _FOLLOW_UPS.items() if re.fullmatch(pattern, words)), None)
