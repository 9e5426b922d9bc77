"""From labelled photos to a pack: three seeds of grouped cross-validation, calibration, then the final head."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import PackError
from grow_narrator.host.vectors import Floats, softmax
from grow_narrator.training.packs.calibration import calibrate
from grow_narrator.training.packs.datasets import Sample
from grow_narrator.training.packs.features import Features, Indices, Progress, no_progress
from grow_narrator.training.packs.fitting import FOLDS, HeadRecipe, fit_head, folds
from grow_narrator.training.packs.scoring import Outcome, results_of, share
from grow_narrator.verdicts.verdict import Caution
from grow_narrator.vision import backbone
from grow_narrator.vision.heads import Tensors, nearest
from grow_narrator.vision.pack_cards import PASS_FIELD_PHOTOS, Card, Source
from grow_narrator.vision.photo.specialists import HEAD_FILE, Opinion, by_class, judge

SEEDS = (0, 1, 2)
MIN_GROUPS = 2
THIN_BELOW_GROUPS = 30
"""A class with fewer separate groups of field photos than this gets a caution on the pack's card."""
_HALF_PRECISION = ("project_weight", "prototypes")


@dataclass(frozen=True)
class HeldOut:
    """One seed's scores for each photo, from heads that never saw its group."""

    logits: Floats
    similarity: Floats
    neighbour_labels: Indices
    folds: list[Indices]


@dataclass(frozen=True)
class TrainedPack:
    card: Card
    tensors: Tensors
    runs: list[list[Outcome]]
    """Out-of-fold outcomes, one list for each seed."""
    notes: list[str]

    def write(self, folder: Path) -> None:
        write_tensors(self.tensors, folder / HEAD_FILE)
        self.card.write(folder)


def write_tensors(tensors: Tensors, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    compact = {
        name: np.ascontiguousarray(t, np.float16 if name in _HALF_PRECISION else t.dtype) for name, t in tensors.items()
    }
    path.write_bytes(save(compact))


def label_indices(features: Features, classes: tuple[str, ...]) -> Indices:
    return np.array([classes.index(sample.label) for sample in features.samples])


def hold_out(
    features: Features, classes: tuple[str, ...], recipe: HeadRecipe, seed: int, *, synthetic: bool = True
) -> HeldOut:
    labels, count = label_indices(features, classes), len(features.samples)
    held = HeldOut(
        np.zeros((count, len(classes)), np.float32), np.zeros(count, np.float32), np.zeros(count, np.intp), []
    )
    for train, test in folds(features, labels, seed):
        train = train[[synthetic or not features.samples[row].is_synthetic for row in train]]
        if len(set(labels[train])) < 2:
            raise PackError("Too few separate leaves to hold some out", "Add photos of other leaves to each class.")
        head, prototypes = (
            fit_head(features, labels, len(classes), train, recipe, seed),
            features.embeddings[train],
        )
        for row in test:
            held.logits[row] = head(features.tokens[row]).logits
            neighbours, held.similarity[row] = nearest(prototypes, features.embeddings[row])
            held.neighbour_labels[row] = np.bincount(labels[train[neighbours]]).argmax()
        held.folds.append(test)
    return held


def train_pack(
    crop: str,
    features: Features,
    catalogue: Catalogue,
    recipe: HeadRecipe | None = None,
    progress: Progress = no_progress,
) -> TrainedPack:
    recipe = recipe or HeadRecipe()
    features.refuse_conflicting_copies()
    classes = tuple(sorted({sample.label for sample in features.samples}))
    labels = label_indices(features, classes)
    _refuse_too_little(features, classes)
    held = [hold_out(features, classes, recipe, seed) for seed in progress(SEEDS, "Cross-validating")]
    basis, hardest = _calibration_rows(features, labels, held)

    def calibrated(card: Card, runs: list[HeldOut], rows: Indices) -> Card:
        logits, similarity = (
            np.concatenate([getattr(run, name)[rows] for run in runs]) for name in ("logits", "similarity")
        )
        return card.model_copy(
            update=calibrate(logits, similarity, np.tile(labels[rows], len(runs)), classes, catalogue)
        )

    card = Card(
        crop=crop,
        version=hashlib.sha256(features.digests.tobytes() + labels.tobytes() + repr(recipe).encode()).hexdigest()[:8],
        kind="head",
        classes=classes,
        backbone=backbone.NAME,
        cautions=_cautions(features, classes),
        sources={
            name: Source(photos=count) for name, count in Counter(sample.source for sample in features.samples).items()
        },
    )
    # Each fold is judged by thresholds that were fitted without it.
    runs: list[list[Outcome]] = [[] for _ in held]
    for run, outcomes in zip(held, runs, strict=True):
        for test in run.folds:
            others = np.setdiff1d(basis, test)
            fold_card = calibrated(card, [run], others if len(others) else basis)
            outcomes += [
                outcome(fold_card, features.samples[row], run.logits[row], run.similarity[row], catalogue)
                for row in test
            ]
    method = f"{len(SEEDS)} seeds of grouped {FOLDS}-fold cross-validation" + (
        f", on its hardest source ({hardest})" if hardest else ""
    )
    tested = [[one for one in outcomes if hardest in (None, one.sample.source)] for outcomes in runs]
    card = calibrated(card, held, basis).model_copy(update={"results": results_of(tested, method)})

    head = fit_head(features, labels, len(classes), np.arange(len(labels)), recipe, SEEDS[0])
    known: Tensors = {
        "prototypes": features.embeddings,
        "prototype_labels": labels.astype(np.int16),
        "digests": features.digests,
    }
    notes = (
        _source_warnings(features, classes)
        + _disputes(features, classes, held)
        + _synthetic_gain(features, classes, recipe, held)
    )
    return TrainedPack(card, head.tensors | known, runs, notes)


def outcome(card: Card, sample: Sample, logits: Floats, similarity: float, catalogue: Catalogue) -> Outcome:
    opinion = Opinion(by_class(card, softmax(logits / card.temperature)), similarity >= card.familiar_from)
    return Outcome(sample, opinion.scores, judge(card, [opinion], catalogue))


def _real_groups(features: Features, label: str, *, field_only: bool = False) -> int:
    rows = features.where(lambda one: one.label == label and not one.is_synthetic and (one.is_field or not field_only))
    return len(set(features.groups[rows]))


def _refuse_too_little(features: Features, classes: tuple[str, ...]) -> None:
    if len(classes) < 2:
        raise PackError(f"There is only one class, {classes[0]}", "Add another, such as healthy.")
    groups = {label: _real_groups(features, label) for label in classes}
    if min(groups.values()) < MIN_GROUPS or max(groups.values()) < FOLDS:
        raise PackError(
            "Too few separate leaves or sittings: " + ", ".join(f"{label} has {n}" for label, n in groups.items()),
            f"Every class needs {MIN_GROUPS}, and the largest {FOLDS}. Copies and synthetic photos do not count.",
        )


def _calibration_rows(features: Features, labels: Indices, held: list[HeldOut]) -> tuple[Indices, str | None]:
    """The rows to calibrate on, and their source's name if they are from just one.

    Of several large sources of field photos, the hardest is used, since an easy one would make the thresholds too
    optimistic.
    """
    real = features.where(lambda one: not one.is_synthetic)
    field = np.intersect1d(real, features.where(lambda one: one.is_field))
    sources = np.array([sample.source for sample in features.samples])
    large = {
        str(name): rows
        for name in np.unique(sources)
        if len(rows := field[sources[field] == name]) >= PASS_FIELD_PHOTOS
    }
    if len(large) < 2:
        return (field if len(field) >= THIN_BELOW_GROUPS else real), None
    right = np.mean([run.logits.argmax(axis=1) == labels for run in held], axis=0)
    hardest = min(large, key=lambda name: right[large[name]].mean())
    return large[hardest], hardest


def _cautions(features: Features, classes: tuple[str, ...]) -> dict[str, Caution]:
    groups = {label: _real_groups(features, label, field_only=True) for label in classes}
    return {
        label: "thin_evidence" if count else "lab_only" for label, count in groups.items() if count < THIN_BELOW_GROUPS
    }


def _source_warnings(features: Features, classes: tuple[str, ...]) -> list[str]:
    lone = [label for label in classes if len({one.source for one in features.samples if one.label == label}) == 1]
    return (
        [f"One source only, so the head may know the camera and not the condition: {', '.join(lone)}."] if lone else []
    )


def _disputes(features: Features, classes: tuple[str, ...], held: list[HeldOut]) -> list[str]:
    """A note for each photo that the head and a nearest-neighbour vote put in the same other class, in every seed."""
    votes = np.array([choices for run in held for choices in (run.logits.argmax(axis=1), run.neighbour_labels)])
    return [
        f"Disputed label: {sample.path} is {sample.label}, but looks like {classes[votes[0, row]]}."
        for row, sample in enumerate(features.samples)
        if not sample.is_synthetic and len(set(votes[:, row])) == 1 and classes[votes[0, row]] != sample.label
    ]


def _synthetic_gain(features: Features, classes: tuple[str, ...], recipe: HeadRecipe, held: list[HeldOut]) -> list[str]:
    real, labels = features.where(lambda one: not one.is_synthetic), label_indices(features, classes)
    if len(real) == len(labels):
        return []
    without = [hold_out(features, classes, recipe, seed, synthetic=False) for seed in SEEDS]
    before, after = (
        share((run.logits.argmax(axis=1) == labels)[real].mean() for run in runs) for runs in (without, held)
    )
    return [
        f"Synthetic photos: exact accuracy on real ones is {after:.1%} "
        f"with those {len(labels) - len(real)}, and {before:.1%} without."
    ]
