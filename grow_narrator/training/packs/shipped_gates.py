"""Training the shipped gates on the project's photo collection."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from grow_narrator.host.user_text import read_text
from grow_narrator.training.packs.datasets import Sample
from grow_narrator.training.packs.features import Features
from grow_narrator.training.packs.fitting import HeadRecipe, fit_head
from grow_narrator.training.packs.trainer import SEEDS, hold_out, label_indices, write_tensors
from grow_narrator.vision.heads import Head
from grow_narrator.vision.photo import gates

SUBJECT_RECIPE = HeadRecipe(members=2, steps=2000, patches=24, shift=0.6, linear_c=0.01, lab_weight=0.3)
FRAMING_RECIPE = HeadRecipe(members=0, lab_weight=0.1)
DETAILS = ((0.2, 0.2, 0.45), (0.45, 0.4, 0.35))
"""The squares cut from each cannabis photo to imitate close-ups, in the form of `Sample.detail`."""
FRAMINGS = ("close_up", "wide")
TEST_ONLY_SOURCE = "cannabis_papers"
WIDE_VIEWS = Path(__file__).parent.parent / "data" / "wide_views.txt"


def has_known_subject(sample: Sample) -> bool:
    """False for most unlabelled time-lapse frames, which may show anything from bare soil to grown plants."""
    return not sample.source.startswith("timelapse") or sample.label != "unlabelled" or sample.crop == "ficus"


def cannabis_details(samples: list[Sample]) -> list[Sample]:
    """Close-ups cut from the cannabis photos.

    Those photos show whole plants, so without these a cannabis close-up would be taken for another crop.
    """
    photos = [one for one in samples if one.source in ("cannabis_web", "cannabis_diagnosis", "thai_cannabis")]
    return [replace(one, detail=detail, is_synthetic=True) for one in photos for detail in DETAILS]


def subject_of(sample: Sample) -> str:
    if sample.crop == "none":
        return gates.NO_PLANT
    if sample.label == "seedling":
        return gates.SEEDLING
    return sample.crop if sample.crop in gates.SUBJECTS else gates.OTHER_PLANT


def _as_subject(sample: Sample) -> Sample:
    subject = subject_of(sample)
    # Other plants are held out a species at a time, since a grower's plant may be one that the router never saw.
    return replace(sample, label=subject, group=sample.crop if subject == gates.OTHER_PLANT else sample.group)


def _framing_of(sample: Sample, wide_views: tuple[str, ...]) -> str | None:
    if sample.source == "plantdoc":
        return FRAMINGS[sample.path.as_posix().endswith(wide_views)] if sample.crop in ("tomato", "pepper") else None
    is_curd = sample.source == "vegnet" and sample.label in ("healthy", "bacterial_spot_rot")
    if is_curd or sample.source == "deepweeds":
        return "wide"
    return "close_up" if sample.source in ("plantvillage", "cold", "banana_nutrient", "ibean") else None


def _train(
    name: str, photos: Features, relabelled: dict[int, Sample], classes: tuple[str, ...], recipe: HeadRecipe
) -> np.ndarray:
    """Write the head. Return each seed's logits for every photo, from a head that was not trained on it."""
    rows = np.array(list(relabelled))
    features = replace(photos.subset(rows), samples=list(relabelled.values()))
    logits = np.zeros((len(SEEDS), len(photos.samples), len(classes)), np.float32)
    heads: list[Head] = []
    for index, seed in enumerate(SEEDS):
        heads.append(
            fit_head(features, label_indices(features, classes), len(classes), np.arange(len(rows)), recipe, seed)
        )
        for row in np.setdiff1d(np.arange(len(photos.samples)), rows):
            logits[index, row] = heads[-1](photos.tokens[row]).logits
        logits[index, rows] = hold_out(features, classes, recipe, seed).logits
    write_tensors(heads[0].tensors, gates.GATES_FOLDER / f"{name}.safetensors")
    return logits


def train_gates(photos: Features) -> list[dict[Path, gates.GateScores]]:
    """Write the gates, and return each seed's held-out scores."""
    trainable = {row: sample for row, sample in enumerate(photos.samples) if sample.source != TEST_ONLY_SOURCE}
    subjects = _train(
        "subject",
        photos,
        {row: _as_subject(one) for row, one in trainable.items()},
        gates.SUBJECTS,
        SUBJECT_RECIPE,
    )
    wide_views = tuple(read_text(WIDE_VIEWS).splitlines()[1:])
    framed = {
        row: replace(one, label=label) for row, one in trainable.items() if (label := _framing_of(one, wide_views))
    }
    framings = _train("framing", photos, framed, FRAMINGS, FRAMING_RECIPE)
    return [
        {
            sample.path: gates.gate_scores(*pair)
            for sample, *pair in zip(photos.samples, *seed_logits, strict=True)
            if not sample.detail
        }
        for seed_logits in zip(subjects, framings, strict=True)
    ]
