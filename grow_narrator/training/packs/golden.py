"""Judging a pack on a golden set, through the same gates that a grower's photo passes."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import PackError
from grow_narrator.training.packs.datasets import Sample
from grow_narrator.training.packs.features import NEAR_DUPLICATE_FROM, Features, Progress, extract, no_progress
from grow_narrator.training.packs.scoring import Outcome, recall_by_class
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.decode import WORKING_SIDE, decode
from grow_narrator.vision.heads import read_tensors
from grow_narrator.vision.pack_cards import Card
from grow_narrator.vision.photo.chain import PhotoChain, View, side_wanted_by
from grow_narrator.vision.photo.gates import WIDE_FROM
from grow_narrator.vision.photo.specialists import HEAD_FILE, judge, load_specialist
from grow_narrator.vision.runtimes import Runtimes

CASTS = {"amber": (1, 0.8, 0.5), "purple": (1, 0.65, 1), "blue": (0.65, 0.8, 1)}
"""Colour casts to test under, as gains for red, green and blue."""
PHOTOS_UNDER_CASTS = 60
"""How many photos are also tested under the casts.

They are few, since each takes six more runs of the backbone, and the figures are only for the report.
"""


class _Contender:
    """A pack being judged, either the new one or the one that it would replace, with its outcomes so far."""

    def __init__(self, folder: Path, catalogue: Catalogue, runtimes: Runtimes) -> None:
        self.folder = folder
        self.card = Card.read(folder)
        self.outcomes: list[Outcome] = []
        self._seed_choices: list[tuple[str, ...]] = []
        self._specialist = load_specialist(self.card, folder, runtimes)
        self._catalogue = catalogue

    def read(self, sample: Sample, view: View, picture: Image.Image) -> tuple[Outcome, tuple[str, ...]]:
        if view.stop or view.tokens is None or view.scores is None:
            return Outcome(sample, {}, Verdict.parse(view.stop)), ()
        opinion = self._specialist(picture, view.tokens)
        verdict = judge(self.card, [opinion], self._catalogue, wide=view.scores.wide >= WIDE_FROM)
        return Outcome(sample, opinion.scores, verdict), opinion.seed_choices

    def record(self, sample: Sample, view: View, picture: Image.Image) -> None:
        outcome, choices = self.read(sample, view, picture)
        self.outcomes.append(outcome)
        self._seed_choices.append(choices)

    def recall(self) -> dict[str, float]:
        return recall_by_class([one.sample.label for one in self.outcomes], [one.top for one in self.outcomes])

    def seed_spread(self, label: str) -> float:
        rows = [
            choices for one, choices in zip(self.outcomes, self._seed_choices, strict=True) if one.sample.label == label
        ]
        hits = np.array([[choice == label for choice in choices] for choices in rows if choices])
        return float(np.ptp(hits.sum(axis=0))) / len(rows) if hits.size else 0


@dataclass(frozen=True)
class ClassChange:
    """One class's recall under the old pack and the new. A fall of more than the seeds' `spread` blocks promotion."""

    label: str
    before: float
    after: float
    spread: float

    @property
    def blocks(self) -> bool:
        return self.before - self.after > self.spread + 1e-9


@dataclass(frozen=True)
class GoldenRun:
    card: Card
    outcomes: list[Outcome]
    changes: list[ClassChange]
    under_casts: dict[str, list[Outcome]]
    synthetic_left_out: int


def run_golden_set(
    folder: Path,
    previous: Path | None,
    samples: Sequence[Sample],
    chain: PhotoChain,
    catalogue: Catalogue,
    progress: Progress = no_progress,
) -> GoldenRun:
    real = [sample for sample in samples if not sample.is_synthetic]
    if not real:
        raise PackError("Every photo is marked synthetic", "A golden set needs real ones.")
    contenders = [_Contender(path, catalogue, chain.runtimes) for path in (folder, previous) if path]
    features = extract(real, chain.backbone, progress)
    features.refuse_conflicting_copies()
    for contender in contenders:
        _refuse_leaks(features, contender)
    # Keep only the first of each set of near-copies, so that one photo cannot count several times towards a pass.
    real = [real[row] for row in np.flatnonzero(~np.tril(features.near_duplicates, -1).any(axis=1))]

    new = contenders[0]
    under_casts: dict[str, list[Outcome]] = {}
    for_casts = set(random.Random(0).sample(real, min(len(real), PHOTOS_UNDER_CASTS)))
    sides = {WORKING_SIDE, *(side_wanted_by(contender.card) for contender in contenders)}
    for sample in progress(real, "Testing"):
        pictures = {side: decode(sample.path, side) for side in sides}
        view = chain.look(pictures[WORKING_SIDE])
        for contender in contenders:
            contender.record(sample, view, pictures[side_wanted_by(contender.card)])
        if sample not in for_casts:
            continue
        picture = np.asarray(pictures[side_wanted_by(new.card)])
        for name, gains in CASTS.items():
            tinted = Image.fromarray((picture * gains).astype(np.uint8))
            for balanced in (True, False):
                outcome = new.read(sample, chain.look(tinted, balanced=balanced), tinted)[0]
                under_casts.setdefault(f"{name}, {'with' if balanced else 'without'} white balance", []).append(outcome)
    changes = [
        ClassChange(label, old.recall()[label], after, max(new.seed_spread(label), old.seed_spread(label)))
        for old in contenders[1:]
        for label, after in new.recall().items()
    ]
    return GoldenRun(new.card, new.outcomes, changes, under_casts, sum(sample.is_synthetic for sample in samples))


def _refuse_leaks(golden: Features, contender: _Contender) -> None:
    if contender.card.kind != "head":
        return
    trained_on = read_tensors(contender.folder / HEAD_FILE)
    near = (golden.embeddings @ trained_on["prototypes"].T).max(axis=1) >= NEAR_DUPLICATE_FROM
    leaks = [
        str(golden.samples[row].path) for row in np.flatnonzero(near | np.isin(golden.digests, trained_on["digests"]))
    ]
    if leaks:
        raise PackError(
            f"The pack in {contender.folder} was trained on {len(leaks)} of these photos, or near-copies: "
            + ", ".join(leaks[:5]),
            "Take them out of the golden set.",
        )
