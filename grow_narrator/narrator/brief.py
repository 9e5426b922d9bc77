"""The brief: the facts that may be said about one verdict, and their phrasings."""

import random
from dataclasses import dataclass
from typing import Any, Literal

from grow_narrator.guide.catalogue import Catalogue, Condition
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.checking.report import Violation
from grow_narrator.narrator.grammar import Grammar, as_literal
from grow_narrator.narrator.questions import Question
from grow_narrator.prompts.templates import listing, render
from grow_narrator.verdicts.verdict import Verdict

Tone = Literal["beginner", "expert", "brief"]

_INFECTIOUS = {"fungal", "water_mould", "bacterial", "viral", "protist"}
_DEFICIENCY = " deficiency"


@dataclass(frozen=True)
class Brief:
    verdict: Verdict
    question: Question | None
    facts: dict[str, Any]
    seed: str
    """Seeds the choice of phrasing, so that equal briefs are worded alike and different ones vary."""
    opening: str
    body: Grammar
    warning: str

    @property
    def tone(self) -> str:
        return str(self.facts["tone"])

    @property
    def ask(self) -> str | None:
        return self.question.text if self.question else None

    @property
    def past(self) -> list[Verdict]:
        return [self.question.trend.earlier] if self.question and self.question.trend else []

    def problems(self, checker: Checker, text: str, *, finished: bool = True) -> tuple[Violation, ...]:
        return checker.check(self.verdict, text, self.ask, finished=finished, past=self.past).problems

    def full_text(self, body: str) -> str:
        """The whole text: the opening, then `body`, then the warning."""
        return " ".join(filter(None, (self.opening, body, self.warning)))


def write_brief(verdict: Verdict, catalogue: Catalogue, tone: Tone, question: Question | None = None) -> Brief:
    facts = _facts(verdict, catalogue, tone, question)
    opening, body, warning = phrasings(facts)
    # The seed leaves out the age, which appears only in the warning and would make each hour a new narration.
    # It also leaves out the verb for consuming, which follows from the crop.
    seed = repr({name: fact for name, fact in facts.items() if fact and name not in ("age", "consuming")})
    return Brief(verdict, question, facts, seed, opening.sample(random.Random(seed)), body, warning.first())


def phrasings(facts: dict[str, Any]) -> list[Grammar]:
    """The grammars of the opening, the body and the warning."""
    return [Grammar.parse(part) for part in render("phrasings/reply", b=_literal(facts)).split("¶")]


def _literal(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return as_literal(value) if isinstance(value, str) else value


def _facts(verdict: Verdict, catalogue: Catalogue, tone: Tone, question: Question | None) -> dict[str, Any]:
    # A crop outside the catalogue is someone else's free text, so it is not repeated.
    crop = catalogue.crops.get(verdict.crop or "")
    facts: dict[str, Any] = {
        "topic": question.intent if question else "status",
        "asked_about": question.about if question else None,
        "also_listed": bool(question and question.names_a_listed_condition),
        "raises_a_sign": bool(question and question.raises_a_sign),
        "withholds_all_clear": bool(question and question.follows_a_concern and verdict.reassures),
        "is_firm_no": bool(question and question.is_firm_no),
        "consuming": "eat" if crop and verdict.crop != "cannabis" else "smoke or eat",
        "tone": tone,
        "status": verdict.status,
        "subject": crop.name if crop else "plant",
        "crop": crop and (_with_article(crop.name) if " " in crop.name else crop.name),
        "reason": verdict.reason,
        "cautions": list(verdict.cautions),
        "from_fixed_camera": verdict.from_fixed_camera,
        "from_answers": verdict.basis == "answers",
        "normal_ageing": verdict.normal_ageing,
        "camera_fault": verdict.camera_fault,
        "changes": list(verdict.changes),
        "place": verdict.region and verdict.region.place,
        "age": _ago(verdict),
        "trend": None,
    }
    if question and (trend := question.trend):
        facts["trend"] = {
            "course": trend.course,
            "when": _ago(trend.earlier) or "a little earlier",
            "names": _facts(trend.earlier, catalogue, tone, None).get("names"),
        }
    conditions = [catalogue.advice(key, verdict.crop) for key in verdict.candidates(catalogue)]
    if not conditions:
        return facts
    undecided = verdict.is_undecided(catalogue)
    nutrients = all(entry.name.endswith(_DEFICIENCY) and entry.family for entry in conditions)
    short_names = [entry.name.removesuffix(_DEFICIENCY) if nutrients else entry.name for entry in conditions]
    if nutrients and undecided:
        names = _with_article(listing(short_names, "or") + _DEFICIENCY)
    else:
        full_names = [_with_article(e.name) if e.name.endswith(_DEFICIENCY) else e.name for e in conditions]
        names = listing(full_names, "or" if undecided else "and")
    return facts | {
        "conditions": [
            entry.model_dump(include={"signs", "tell", "check", "confirmed", "cause"}) for entry in conditions
        ],
        "names": names,
        "tells": [f"{entry.tell or entry.signs} ({name})" for entry, name in zip(conditions, short_names, strict=True)],
        "is_undecided": undecided,
        "is_had": all(entry.category != "environment" for entry in conditions),
        "certainty": verdict.certainty,
        "cue": catalogue.families[verdict.family].cue if verdict.family else None,
        "forbids_consuming": any(entry.forbids_consuming for entry in conditions),
        "step": _step_safe_for_all(conditions),
        "urgency": min((entry.urgency for entry in conditions), key=["high", "medium", "low"].index),
    }


def _ago(verdict: Verdict) -> str | None:
    if not verdict.age:
        return None
    count, unit = verdict.age
    return "an hour ago" if count == 1 else f"{count} {unit}s ago"


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def _step_safe_for_all(conditions: list[Condition]) -> str:
    """A first step that is safe for every listed condition: watering cures a dry plant, but drowns a wet one."""
    if len({entry.step for entry in conditions}) == 1:
        return conditions[0].step
    categories = {entry.category for entry in conditions}
    if categories <= {"deficiency", "excess"}:
        return "test the pH at the roots before you change the feed"
    if categories <= _INFECTIOUS:
        return "keep the foliage dry and wash your hands before touching other plants"
    if categories & {"pest", *_INFECTIOUS}:
        return "keep the plant apart from others and wash your hands after touching it"
    return "feel the soil and note the heat and light before you change anything"
