"""How one part of a frame differs from the same part of its references, on the fine grid."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from grow_narrator.vision.camera.detail import Detail
from grow_narrator.vision.camera.plant_regions import Cells
from grow_narrator.vision.camera.signals import Signal

SMALLEST_PLANT = 0.8
"""In cells of leaf. It is added to both sizes when they are compared, and less than this has no shape or colour."""
LIKE_LIGHT = 5


def in_like_light(frame: Detail, references: Sequence[Detail]) -> list[Detail]:
    """How much of a leaf shows as green depends on the exposure, so the references nearest in that are used."""
    return sorted(references, key=lambda other: abs(other.brightness - frame.brightness))[:LIKE_LIGHT]


def growth(frame: Detail, references: Sequence[Detail], part: Cells) -> float:
    size = median(float(other.cover[part].sum()) for other in references)
    return float(np.log((frame.cover[part].sum() + SMALLEST_PLANT) / (size + SMALLEST_PLANT)))


def droop(frame: Detail, references: Sequence[Detail], part: Cells) -> float:
    now, usual = _shares(frame, references, part, "upright", "edges")
    return now - usual


def marks(frame: Detail, references: Sequence[Detail], part: Cells) -> Signal:
    now, usual = _shares(frame, references, part, "marked", "cover")
    return Signal(now - usual, (frame.marked - usual * frame.cover).clip(0) * part)


def _has_leaves(frame: Detail, part: Cells) -> bool:
    return bool(frame.cover[part].sum() >= SMALLEST_PLANT)


def _shares(frame: Detail, references: Sequence[Detail], part: Cells, field: str, of: str) -> tuple[float, float]:
    """One field as a share of another, now and in the references. Both are 0 if either has too few leaves."""

    def share(detail: Detail) -> float:
        return float(getattr(detail, field)[part].sum() / max(getattr(detail, of)[part].sum(), 1e-6))

    before = [share(other) for other in references if _has_leaves(other, part)]
    return (share(frame), median(before)) if before and _has_leaves(frame, part) else (0, 0)
