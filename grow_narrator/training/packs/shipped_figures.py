"""The whole chain's held-out figures, as docs/packs.md reports them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.training.packs.datasets import Sample
from grow_narrator.training.packs.features import Features
from grow_narrator.training.packs.fitting import HeadRecipe, fit_head
from grow_narrator.training.packs.scoring import Outcome, mean_figures, share
from grow_narrator.training.packs.shipped_gates import TEST_ONLY_SOURCE, subject_of
from grow_narrator.training.packs.trainer import SEEDS, TrainedPack, label_indices, outcome
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.decode import decode
from grow_narrator.vision.heads import Head, nearest
from grow_narrator.vision.photo import gates
from grow_narrator.vision.photo.chain import gate_stop
from grow_narrator.vision.photo.quality import has_colour_cast, unreadable_reason
from grow_narrator.vision.preprocess import centre_square

Scores = dict[Path, gates.GateScores]
_UNANSWERED = Verdict(status="worth_your_eyes")


@cache
def _quality(path: Path) -> tuple[bool, bool]:
    pixels = centre_square(decode(path))
    return unreadable_reason(pixels) is not None, has_colour_cast(pixels)


def _stop_or_routed_crop(sample: Sample, scores: Scores) -> str:
    """The status of the gate that stops a photo, or else the crop that it is routed to."""
    unreadable, cast = _quality(sample.path)
    stop = {"status": "unreadable"} if unreadable else gate_stop(scores[sample.path], cast)
    return str(stop["status"]) if stop else gates.route([scores[sample.path]])[0] or gates.OTHER_PLANT


def _behind_gates(one: Outcome, scores: Scores, *, crop_given: bool) -> Outcome:
    fate = _stop_or_routed_crop(one.sample, scores)
    passed = fate not in ("unreadable", "no_plant", "seedling") if crop_given else fate == one.sample.crop
    too_wide = one.verdict.status == "healthy" and scores[one.sample.path].wide >= gates.WIDE_FROM
    return one if passed and not too_wide else replace(one, verdict=_UNANSWERED)


@dataclass(frozen=True)
class ShippedFigures:
    photos: Features
    gate_runs: list[Scores]
    packs: dict[str, TrainedPack]
    catalogue: Catalogue

    def lines(self) -> Iterator[str]:
        for crop, pack in self.packs.items():
            yield f"{crop}: {pack.card.why_in_shadow or 'shown'}; {pack.card.results}"
            for source in sorted(
                {one.sample.source for one in pack.runs[0] if one.sample.is_field or crop == "banana"}
            ):
                for crop_given in (True, False):
                    runs = [
                        [
                            _behind_gates(one, scores, crop_given=crop_given)
                            for one in run
                            if one.sample.source == source
                        ]
                        for run, scores in zip(pack.runs, self.gate_runs, strict=True)
                    ]
                    table = ", ".join(
                        f"{name} {value:.3f}" for name, value in mean_figures(runs, self.catalogue).items()
                    )
                    yield f"  {source}, {'with' if crop_given else 'without'} --crop: {table}"
        yield self._fates("non-plants and bare soil", lambda one: subject_of(one) == gates.NO_PLANT)
        yield self._fates("seedlings", lambda one: subject_of(one) == gates.SEEDLING)
        yield self._fates(
            "species unseen in training", lambda one: subject_of(one) == gates.OTHER_PLANT and one.is_field
        )
        yield self._fates(TEST_ONLY_SOURCE, lambda one: one.source == TEST_ONLY_SOURCE)
        yield self._fates("field tomato", lambda one: one.is_field and one.crop == "tomato")
        yield self._fates("field potato", lambda one: one.is_field and one.crop == "potato")
        yield self._fates("field pepper", lambda one: one.is_field and one.crop == "pepper")
        yield self._findings(
            "species unseen in training", lambda one: subject_of(one) == gates.OTHER_PLANT and one.is_field
        )
        yield self._findings(
            "field potato, pepper and cannabis",
            lambda one: one.is_field and one.crop in ("potato", "pepper", "cannabis"),
        )
        yield self._unlearned_problems()

    def _findings(self, title: str, wanted: Callable[[Sample], bool]) -> str:
        """How often a photo is taken for another crop, whose specialist then gives it a finding."""
        rows, findings = self.photos.where(lambda one: wanted(one) and not one.detail), 0
        for row, scores in product(rows, self.gate_runs):
            sample = self.photos.samples[row]
            pack = self.packs.get(_stop_or_routed_crop(sample, scores))
            if pack and not pack.card.why_in_shadow and pack.card.crop != sample.crop:
                similarity = nearest(pack.tensors["prototypes"], self.photos.embeddings[row])[1]
                one = outcome(
                    pack.card,
                    sample,
                    Head(pack.tensors)(self.photos.tokens[row]).logits,
                    similarity,
                    self.catalogue,
                )
                findings += one.verdict.status == "finding"
        return f"{title} ({len(rows)}): another crop's finding {findings / len(SEEDS):.1f}"

    def _fates(self, title: str, wanted: Callable[[Sample], bool]) -> str:
        samples = list(filter(wanted, self.photos.samples))
        fates = Counter(_stop_or_routed_crop(sample, scores) for scores in self.gate_runs for sample in samples)
        return f"{title} ({len(samples)}): " + ", ".join(
            f"{fate} {count / len(SEEDS):.1f}" for fate, count in fates.most_common()
        )

    def _unlearned_problems(self) -> str:
        """Each of PlantDoc's tomato diseases in turn, under a head trained without it and the shipped thresholds."""
        tomato, card = self.photos.of_crop("tomato"), self.packs["tomato"].card
        labels, outcomes = label_indices(tomato, card.classes), []
        in_plantdoc = tomato.where(lambda one: one.source == "plantdoc" and one.label != HEALTHY)
        for label in np.unique(labels[in_plantdoc]):
            train = np.flatnonzero(labels != label)
            for seed, scores in zip(SEEDS, self.gate_runs, strict=True):
                head = fit_head(tomato, labels, len(card.classes), train, HeadRecipe(), seed)
                for row in in_plantdoc[labels[in_plantdoc] == label]:
                    similarity = nearest(tomato.embeddings[train], tomato.embeddings[row])[1]
                    one = outcome(
                        card, tomato.samples[row], head(tomato.tokens[row]).logits, similarity, self.catalogue
                    )
                    outcomes.append(_behind_gates(one, scores, crop_given=True))
        return (
            f"a tomato problem never learned ({len(in_plantdoc)}): "
            f"one wrong name {share(len(one.verdict.conditions) == 1 for one in outcomes):.3f}, "
            f"several wrong names {share(len(one.verdict.conditions) > 1 for one in outcomes):.3f}, "
            f"healthy {share(one.named == (HEALTHY,) for one in outcomes):.3f}"
        )
