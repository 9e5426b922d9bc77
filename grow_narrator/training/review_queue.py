"""Whether the review queue's order is worth having: accuracy for each number of labels, against a random order.

python -m grow_narrator.training.review_queue MANIFEST
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from grow_narrator.app.narrator import Narrator
from grow_narrator.tent.review import by_uncertainty_and_variety
from grow_narrator.training.packs.datasets import read_manifest
from grow_narrator.training.packs.features import Features, extract
from grow_narrator.verdicts.ladder import HEALTHY

BATCH = 10
BUDGETS = (20, 40, 80, 160)
SEEDS = 3


def accuracy_by_labels(photos: Features, labels: np.ndarray, seed: int, ordered: bool) -> list[float]:
    """Both orders start from the same few photos, one of each class, and are tested on the same held-out groups."""
    chance, vectors = np.random.default_rng(seed), photos.embeddings
    is_test = np.isin(photos.groups, chance.permutation(np.unique(photos.groups))[::3])
    pool = chance.permutation(np.flatnonzero(~is_test))
    given = pool[np.unique(labels[pool], return_index=True)[1]]
    scores: list[float] = []
    while len(scores) < len(BUDGETS):
        model = LogisticRegression(C=30, class_weight="balanced", max_iter=500).fit(vectors[given], labels[given])
        if len(given) == BUDGETS[len(scores)]:
            scores.append(float(model.score(vectors[is_test], labels[is_test])))
        rest, count = pool[~np.isin(pool, given)], BATCH - len(given) % BATCH
        second, first = np.sort(model.predict_proba(vectors[rest]), axis=1)[:, -2:].T
        chosen = (
            by_uncertainty_and_variety(1 - first + second, vectors[rest], vectors[given], count)
            if ordered
            else range(count)
        )
        given = np.concatenate([given, rest[list(chosen)]])
    return scores


def main(manifest: Path) -> None:
    samples = [one for one in read_manifest(manifest) if one.crop == "tomato" and one.is_field]
    photos, names = extract(samples, Narrator().chain.backbone), np.array([one.label for one in samples])
    print(f"{len(samples)} field tomato photos; mean accuracy (and each seed's) after {BUDGETS} labels")
    for task, labels in (("fine or a problem", names == HEALTHY), ("which condition", names)):
        for order in ("ordered", "random"):
            runs = np.array([accuracy_by_labels(photos, labels, seed, order == "ordered") for seed in range(SEEDS)])
            cells = [f"{column.mean():.1%} ({' '.join(f'{100 * one:.0f}' for one in column)})" for column in runs.T]
            print(f"{task:<18}{order:<8}{'  '.join(cells)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
