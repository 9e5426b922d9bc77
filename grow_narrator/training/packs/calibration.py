"""Fitting a pack's temperature, conformal list threshold and floors to out-of-fold scores."""

from typing import Any

import numpy as np

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.vectors import Floats, softmax
from grow_narrator.training.packs.features import Indices
from grow_narrator.verdicts.ladder import HEALTHY, Ladder, breadth

TARGET_PRECISION = 0.92
"""The precision that calibration aims for.

It is above the pass mark, since a threshold fitted to one sample does a little worse on the next.
"""
MAX_MEAN_NAMES = 2.0
ALONE_FROM = 0.8
"""The score that a condition needs to be named alone.

It is high, since even a problem that the pack never learned gets a top class.
"""
MAX_FALSE_ALL_CLEARS = 0.005
"""The share of sick photos that may score high enough to be called healthy."""
UNFAMILIAR_SHARE = 0.01
"""The share of held-out photos, the least like the training set, that fall below the pack's `familiar_from`."""
_MISS_RATES = (0.04, 0.07, 0.09, 0.1, 0.11, 0.12, 0.13, 0.14, 0.16, 0.2, 0.25)
_ANSWER_FLOORS = (0.6, 0.64, 0.68, 0.7, 0.72, 0.74, 0.76, 0.78, 0.8, 0.83, 0.86, 0.9, 0.95)


def calibrate(
    logits: Floats, similarity: Floats, labels: Indices, classes: tuple[str, ...], catalogue: Catalogue
) -> dict[str, Any]:
    """The card's calibration fields."""
    rows = np.arange(len(labels))
    temperature = min(np.geomspace(0.4, 4, 60), key=lambda t: -np.log(softmax(logits / t)[rows, labels] + 1e-9).mean())
    shares = softmax(logits / temperature)
    healthy_from = 0.8
    if HEALTHY in classes and (sick := labels != classes.index(HEALTHY)).any():
        healthy_from = max(
            healthy_from, float(np.quantile(shares[sick, classes.index(HEALTHY)], 1 - MAX_FALSE_ALL_CLEARS))
        )
    scored = [
        (dict(zip(classes, row.tolist(), strict=True)), classes[label])
        for row, label in zip(shares, labels, strict=True)
    ]
    # Split conformal: listing every class above this quantile of the true class's score misses it at that rate.
    list_floors = np.quantile(shares[rows, labels], _MISS_RATES, method="lower").clip(0.02, 0.3)
    ladders = [
        Ladder(
            list_from=round(list_from, 3),
            answer_from=answer_from,
            alone_from=ALONE_FROM,
            healthy_from=round(healthy_from, 3),
        )
        for list_from in sorted(set(list_floors.tolist()))
        for answer_from in _ANSWER_FLOORS
    ]
    return {
        "temperature": round(float(temperature), 3),
        "ladder": max(ladders, key=lambda ladder: _merit(ladder, scored, catalogue)),
        "familiar_from": round(float(np.quantile(similarity, UNFAMILIAR_SHARE)), 3),
    }


def _merit(ladder: Ladder, scored: list[tuple[dict[str, float], str]], catalogue: Catalogue) -> tuple[float, ...]:
    """A sort key for candidate thresholds: precision comes first, then short lists, then answering often."""
    answers = []
    for scores, label in scored:
        fields = ladder.verdict_fields(scores, catalogue)
        if fields["status"] == "healthy":
            answers.append((label == HEALTHY, 1))
        elif named := fields.get("conditions"):
            answers.append((label in named, breadth(named, catalogue)))
    if not answers:
        return (0,)
    precision, names = np.mean(answers, axis=0)
    return min(precision, TARGET_PRECISION), -max(names, MAX_MEAN_NAMES), len(answers), precision
