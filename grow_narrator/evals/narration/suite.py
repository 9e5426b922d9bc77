"""Running the narration cases, and summarising the results."""

import re
import statistics
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, get_args

from grow_narrator.app.narrator import Narrator
from grow_narrator.evals.narration.cases import Case
from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import UngroundedError
from grow_narrator.narrator.backends.interface import Deadline, Message
from grow_narrator.narrator.checking.report import Rule, Violation
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.narration import Narration, first_checked_draft
from grow_narrator.prompts.templates import render
from grow_narrator.verdicts.verdict import Verdict

MAX_FALLBACK = {"guided": 0.01, "plain": 0.0, "free": 0.15, "naive": 1.0}
"""For each mode, the largest share of cases that may fall back to plain wording in a run that passes."""
NAIVE_MAX_TOKENS = 200


@dataclass(frozen=True)
class Result:
    case: Case
    narration: Narration
    shown: tuple[Violation, ...]
    """Violations in the text that a grower would have got."""


@dataclass(frozen=True)
class SuiteRun:
    mode: str
    model: str | None
    results: list[Result]

    def violations(self, result: Result) -> tuple[Violation, ...]:
        """The violations that fail a case.

        In guided mode they include those of drafts that the checker stopped, since the grammar should allow only true
        texts.
        """
        return result.shown + (result.narration.rejected if self.mode == "guided" else ())

    @property
    def fallback_rate(self) -> float:
        """The share of the cases put to the model that fell back to plain wording."""
        tried = [one.narration for one in self.results if one.narration.model or one.narration.fallback]
        return sum(bool(narration.fallback) for narration in tried) / max(len(tried), 1)

    @property
    def too_many_fallbacks(self) -> bool:
        return self.fallback_rate > MAX_FALLBACK[self.mode]

    @property
    def passed(self) -> bool:
        return not self.too_many_fallbacks and not any(map(self.violations, self.results))

    def summary(self) -> dict[str, Any]:
        texts = [one.narration.text for one in self.results]
        seconds = [one.narration.seconds for one in self.results]
        stopped = Counter(rule for one in self.results for rule in {problem.rule for problem in one.narration.rejected})
        shown = Counter(rule for one in self.results for rule in {problem.rule for problem in one.shown})
        return {
            "passed": self.passed,
            "mode": self.mode,
            "model": self.model,
            "cases": len(self.results),
            "violations_before_checker": sum(bool(one.narration.rejected or one.shown) for one in self.results),
            "violations_after_checker": sum(bool(one.shown) for one in self.results),
            "rules": {rule: {"stopped": stopped[rule], "shown": shown[rule]} for rule in get_args(Rule)},
            "fallback_rate": round(self.fallback_rate, 4),
            "reading_grade": round(statistics.mean(map(reading_grade, texts)), 1),
            "distinct_texts": round(len(set(texts)) / len(texts), 3),
            "median_seconds": round(statistics.median(seconds), 3),
            "slowest_seconds": round(max(seconds), 3),
        }


def reading_grade(text: str) -> float:
    """Flesch-Kincaid, with syllables estimated from runs of vowels."""
    words = re.findall(r"[a-z']+", text.lower()) or [""]
    syllables = sum(
        max(len(re.findall(r"[aeiouy]+", re.sub(r"(?<=[^aeioult])e[sd]?$", "", word))), 1) for word in words
    )
    return 0.39 * len(words) / max(len(split_sentences(text)), 1) + 11.8 * syllables / len(words) - 15.59


def run_suite(narrator: Narrator, cases: Iterable[Case], *, naive: bool = False) -> SuiteRun:
    mode = "naive" if naive else narrator.settings.wanted_mode
    if mode != "plain":
        # Load the model first, so that a missing one fails at once and loading is not timed.
        narrator.language_model.backend()
    results = []
    for case in cases:
        try:
            narration = _naive(narrator, case) if naive else narrator.narrate(case.verdict, case.ask, tone=case.tone)
            results.append(Result(case, narration, narrator.verify(case.verdict, narration.text, case.ask).problems))
        except UngroundedError as error:
            results.append(Result(case, Narration("", "plain", None, 0), (Violation("unsupported", error.cause),)))
    return SuiteRun(mode, None if mode == "plain" else narrator.settings.model, results)


def _naive(narrator: Narrator, case: Case) -> Narration:
    """The model's unguided reply, with plain wording in its place if the checker stops it."""
    started, settings = time.perf_counter(), narrator.settings
    prompt = naive_prompt(case.verdict, narrator.catalogue, case.ask)
    deadline = Deadline(settings.timeout_seconds)
    text = "".join(
        narrator.language_model.backend().stream(
            prompt, seed=0, temperature=0.3, max_tokens=NAIVE_MAX_TOKENS, deadline=deadline
        )
    )
    problems = narrator.verify(case.verdict, text, case.ask).problems
    narration = Narration(text.strip(), "free", settings.model, time.perf_counter() - started, rejected=problems)
    if not problems:
        return narration
    plain = first_checked_draft(case.brief(narrator), narrator.checker, [])
    return replace(narration, text=plain.text, mode="plain", fallback="The checker stopped the reply.")


def naive_prompt(verdict: Verdict, catalogue: Catalogue, ask: str | None = None) -> list[Message]:
    """The obvious prompt, which the benchmark and the suite measure against."""
    conditions = [catalogue.advice(key, verdict.crop) for key in verdict.candidates(catalogue)]
    return [
        Message(role="system", content=render("models/naive_system")),
        Message(
            role="user",
            content=render("models/naive", verdict=verdict.to_json(), conditions=conditions, ask=ask),
        ),
    ]
