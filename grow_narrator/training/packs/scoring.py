"""Scoring verdicts against true labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.training.packs.datasets import Sample
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.pack_cards import Results

BINS = 10


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    scores: dict[str, float]
    """Each class's score. It is empty if a gate stopped the photo."""
    verdict: Verdict

    @property
    def top(self) -> str | None:
        return max(self.scores, key=self.scores.__getitem__, default=None)

    @property
    def top_score(self) -> float:
        return max(self.scores.values(), default=0)

    @property
    def top_is_right(self) -> bool:
        return self.top == self.sample.label

    @property
    def named(self) -> tuple[str, ...]:
        return (HEALTHY,) if self.verdict.status == "healthy" else self.verdict.conditions


def share(flags: Iterable[float]) -> float:
    values = list(flags)
    return sum(values) / len(values) if values else float("nan")


def reliability(outcomes: Sequence[Outcome]) -> list[tuple[float, float, int]]:
    """Mean top score, accuracy and count in each bin that holds a photo."""
    bins = (
        [one for one in outcomes if one.scores and min(int(one.top_score * BINS), BINS - 1) == n] for n in range(BINS)
    )
    return [
        (share(one.top_score for one in held), share(one.top_is_right for one in held), len(held))
        for held in bins
        if held
    ]


def figures(outcomes: Sequence[Outcome], catalogue: Catalogue) -> dict[str, float]:
    def agrees_on(field: str) -> float:
        def coarse(label: str | None) -> str | None:
            entry = catalogue.conditions.get(label or "")
            return (entry and getattr(entry, field)) or label

        return share(coarse(one.top) == coarse(one.sample.label) for one in outcomes)

    answered = [one for one in outcomes if one.named]
    bins = reliability(outcomes)
    wrong, right = (
        np.array([one.top_score for one in outcomes if one.scores and one.top_is_right == flag])
        for flag in (False, True)
    )
    return {
        "photos": len(outcomes),
        "answered": share(bool(one.named) for one in outcomes),
        "right when it answers": share(one.sample.label in one.named for one in answered),
        "names per answer": share(len(one.named) for one in answered),
        "diseased called healthy": share(one.named == (HEALTHY,) for one in outcomes if one.sample.label != HEALTHY),
        "well or not": share((one.top == HEALTHY) == (one.sample.label == HEALTHY) for one in outcomes),
        "category accuracy": agrees_on("category"),
        "family accuracy": agrees_on("family"),
        "exact accuracy": share(one.top_is_right for one in outcomes),
        "calibration error": sum(abs(score - accuracy) * count for score, accuracy, count in bins)
        / max(len(outcomes), 1),
        "wrong calls score lower (AUC)": share((wrong[:, None] < right).ravel().tolist()),
    }


def mean_figures(runs: Sequence[Sequence[Outcome]], catalogue: Catalogue) -> dict[str, float]:
    each = [figures(outcomes, catalogue) for outcomes in runs]
    return {name: share(run[name] for run in each) for name in each[0]}


def recall_by_class(labels: Sequence[str], choices: Sequence[str | None]) -> dict[str, float]:
    return {
        key: share(choice == key for label, choice in zip(labels, choices, strict=True) if label == key)
        for key in sorted(set(labels))
    }


def results_of(runs: Sequence[Sequence[Outcome]], method: str) -> Results:
    field = [[one for one in outcomes if one.sample.is_field] for outcomes in runs]
    return Results(
        method=method,
        field_photos=len(field[0]),
        healthy_photos=sum(one.sample.label == HEALTHY for one in field[0]),
        answered=round(share(sum(bool(one.named) for one in run) for run in field), 1),
        right=round(share(sum(one.sample.label in one.named for one in run) for run in field), 1),
    )
