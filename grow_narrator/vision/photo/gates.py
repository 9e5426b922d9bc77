"""The gates that every photo passes: plant in frame, seedling, which crop, and how it is framed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grow_narrator.host.vectors import Floats, softmax
from grow_narrator.vision.heads import Head

GATES_FOLDER = Path(__file__).with_name("gate_heads")
NO_PLANT, SEEDLING, OTHER_PLANT = "no_plant", "seedling", "other_plant"
SUBJECTS = (NO_PLANT, SEEDLING, OTHER_PLANT, "banana", "cannabis", "chilli", "pepper", "potato", "tomato")

PLANT_FROM = 0.8
SURELY_NO_PLANT_BELOW = 0.1
SEEDLING_FROM = 0.5
CROP_FROM = 0.6
WIDE_FROM = 0.7


@dataclass(frozen=True)
class GateScores:
    subjects: dict[str, float]
    wide: float

    @property
    def plant(self) -> float:
        return max(1 - self.subjects[NO_PLANT], 0)

    @property
    def seedling(self) -> float:
        return self.subjects[SEEDLING]


def gate_scores(subject_logits: Floats, framing_logits: Floats) -> GateScores:
    return GateScores(
        dict(zip(SUBJECTS, softmax(subject_logits).tolist(), strict=True)), float(softmax(framing_logits)[1])
    )


def route(scores: Sequence[GateScores]) -> tuple[str | None, float]:
    """The crop in these photos of one plant, or None for some other plant, and its score."""
    shares = {
        crop: float(np.mean([one.subjects[crop] / max(one.plant, 1e-6) for one in scores]))
        for crop in SUBJECTS
        if crop not in (NO_PLANT, SEEDLING)
    }
    best = max(shares, key=shares.__getitem__)
    return best if best != OTHER_PLANT and shares[best] >= CROP_FROM else None, min(shares[best], 1)


class Gates:
    def __init__(self) -> None:
        self._subject = Head.read(GATES_FOLDER / "subject.safetensors")
        self._framing = Head.read(GATES_FOLDER / "framing.safetensors")

    def __call__(self, tokens: Floats) -> GateScores:
        return gate_scores(self._subject(tokens).logits, self._framing(tokens).logits)
