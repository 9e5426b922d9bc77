"""Guided mode timed against stock llama-cpp-python, for each tone and status, and for answers to questions."""

import random
from itertools import zip_longest
from typing import get_args

from grow_narrator.bench.inputs import QUESTIONS, distinct_verdicts, random_verdict
from grow_narrator.bench.race import Race, Round, whole_replies
from grow_narrator.bench.timing import Bench, Figures
from grow_narrator.evals.narration.cases import Case
from grow_narrator.narrator.brief import Tone
from grow_narrator.verdicts.verdict import Status


def run(bench: Bench) -> Figures:
    """Statuses alternate, so that neither side finds the last verdict's notes in its KV cache."""
    race, chance, catalogue, figures = Race(bench.narrator), random.Random(0), bench.narrator.catalogue, {}
    each = max(bench.rounds // (2 if bench.large else 6), 1)
    for tone in [bench.narrator.settings.tone] if bench.quick else get_args(Tone):
        by_status = [distinct_verdicts(catalogue, chance, each, status) for status in get_args(Status)]
        cases = [Case(verdict, tone) for row in zip_longest(*by_status) for verdict in row if verdict]
        cases += [Case(random_verdict(catalogue, chance), tone, ask) for ask in QUESTIONS[: 2 * each]]
        warm_up = Case(random_verdict(catalogue, chance, "learning"), tone, "Why?")
        kinds: dict[str, list[Round]] = {}
        for case, one in zip(cases, race.run([warm_up, *cases]), strict=True):
            kinds.setdefault("answers" if case.ask else case.verdict.status, []).append(one)
        figures[f"ratios_in_{tone}_tone"] = {kind: whole_replies(rounds)["ratio"] for kind, rounds in kinds.items()}
    return figures
