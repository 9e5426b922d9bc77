"""The walk-through: a few plain questions, and the verdict that follows from their answers."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, did_you_mean
from grow_narrator.host.names import as_id
from grow_narrator.host.user_text import read_toml
from grow_narrator.verdicts.ladder import HEALTHY, MAX_CONDITIONS
from grow_narrator.verdicts.verdict import Verdict

NOT_SURE = "not_sure"
AGEING = "normal_ageing"

Answers = Mapping[str, str]


class WalkOption(BaseModel, frozen=True):
    id: str
    text: str


class WalkQuestion(BaseModel, frozen=True):
    id: str
    text: str
    options: list[WalkOption]


class _Question(BaseModel):
    text: str
    options: dict[str, str]


class _Rule(BaseModel):
    """Gives its outcomes if the answers match `needs`, and match `allows` or are "not sure"."""

    gives: Annotated[list[str], BeforeValidator(lambda gives: [gives] if isinstance(gives, str) else gives)]
    needs: dict[str, list[str]]
    allows: dict[str, list[str]] = {}
    crop: str | None = None

    def may_fit(self, answers: Answers) -> bool:
        return all(answers[asked] in wanted for asked, wanted in self.needs.items() if asked in answers) and all(
            answers[asked] in (*allowed, NOT_SURE) for asked, allowed in self.allows.items() if asked in answers
        )


class _Key(BaseModel):
    """The questions and rules in walk_key.toml: an identification key, as in a field guide."""

    questions: dict[str, _Question]
    rules: list[_Rule]


@cache
def _key() -> _Key:
    return _Key.model_validate(read_toml(Path(__file__).with_name("walk_key.toml")))


def checked(answers: Answers) -> dict[str, str]:
    questions, tidy = _key().questions, {as_id(asked): as_id(answer) for asked, answer in answers.items()}
    for asked, answer in tidy.items():
        if asked not in questions:
            raise InputError(
                f"There is no question {asked[:40]!r}{did_you_mean(asked, questions)}",
                f"Choose from {', '.join(questions)}.",
            )
        if answer not in (options := [*questions[asked].options, NOT_SURE]):
            raise InputError(f"{answer[:40]!r} is no answer to {asked}", f"Choose from: {', '.join(options)}.")
    return tidy


def next_question(answers: Answers) -> WalkQuestion | None:
    """The next question whose answer could change the result, or None if there is none."""
    live = [rule for rule in _key().rules if rule.may_fit(answers)]
    for asked, question in _key().questions.items():
        if asked not in answers and any(asked in rule.needs or asked in rule.allows for rule in live):
            options = question.options | {NOT_SURE: "Not sure"}
            return WalkQuestion(
                id=asked, text=question.text, options=[WalkOption(id=key, text=text) for key, text in options.items()]
            )
    return None


def verdict_from(answers: Answers, crop: str | None, catalogue: Catalogue) -> Verdict:
    """The verdict for these answers. A question that was not answered counts as "not sure"."""
    answers = dict.fromkeys(_key().questions, NOT_SURE) | dict(answers)
    kinds = set(catalogue.kinds_of(crop))

    def can_affect(outcome: str) -> bool:
        entry = catalogue.conditions.get(outcome)
        return bool(entry and (not entry.crops or kinds & set(entry.crops)))

    fitting = [rule for rule in _key().rules if rule.may_fit(answers) and rule.crop in (None, crop)]
    outcomes = dict.fromkeys(outcome for rule in fitting for outcome in rule.gives)
    conditions = [outcome for outcome in outcomes if can_affect(outcome)]
    fields: dict[str, object] = {"status": "worth_your_eyes", "basis": "answers", "crop": crop}
    if 0 < len(conditions) <= MAX_CONDITIONS:
        # Conditions that each rest on a different question, such as powder on top and webs below, are separate problems
        # and not alternatives.
        signs = [asked for rule in fitting if any(map(can_affect, rule.gives)) for asked in rule.needs]
        separate = len(conditions) > 1 and len(conditions) == len(signs) == len(set(signs))
        is_shortage = all(catalogue.conditions[key].category == "deficiency" for key in conditions)
        fields |= {
            "status": "finding",
            "conditions": conditions,
            "relation": "all_of" if separate else "one_of",
            "family": catalogue.shared_family(conditions) if is_shortage else None,
        }
    elif not conditions and HEALTHY in outcomes:
        fields["status"] = "healthy"
    elif not conditions:
        fields["normal_ageing"] = AGEING in outcomes
    return Verdict.parse(fields, catalogue)
