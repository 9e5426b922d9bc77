"""How one part of a frame differs from the same part of its references, on the fine grid."""

from collections.abc import Sequence

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.camera.detail import Detail
from grow_narrator.vision.camera.plant_regions import Cells
from grow_narrator.vision.camera.signals import Signal, log_hues, yellowest

SMALLEST_PLANT = 0.8
"""In cells of leaf. It is added to both sizes when they are compared, and less than this has no shape or colour."""
LIKE_LIGHT = 5
SHARPNESS_DOUBT = 0.1


def in_like_light(frame: Detail, references: Sequence[Detail]) -> list[Detail]:
    """How much of a leaf shows as green depends on the exposure, so the references nearest in that are used."""
    brightness = np.log(np.median(frame.grey) + 8)
    return sorted(references, key=lambda other: abs(np.log(np.median(other.grey) + 8) - brightness))[:LIKE_LIGHT]


def growth(frame: Detail, references: Sequence[Detail], part: Cells) -> float:
    size = np.median([other.cover[part].sum() for other in references])
    return float(np.log((frame.cover[part].sum() + SMALLEST_PLANT) / (size + SMALLEST_PLANT)))


def droop(frame: Detail, references: Sequence[Detail], part: Cells) -> float:
    now, usual = _shares(frame, references, part, "upright", "edges")
    return now - usual


def marks(frame: Detail, references: Sequence[Detail], part: Cells) -> Signal:
    """The log of how much more of the leaves' green is broken by small marks of any colour."""
    now, usual = _shares(frame, references, part, "marked", "greenness")
    amount = float(np.log((now + 0.02) / (usual + 0.02))) - _sharpening(frame, references)
    return Signal(amount, (frame.marked - usual * frame.greenness).clip(0) * part)


def browning(frame: Detail, references: Sequence[Detail], part: Cells) -> Signal:
    now, usual = _shares(frame, references, part, "brown", "cover")
    return Signal(now / (1 + now) - usual / (1 + usual), (frame.brown - usual * frame.cover).clip(0) * part)


def yellowing(frame: Detail, lamp: Floats, references: Sequence[tuple[Detail, Floats]], part: Cells) -> float:
    """Each detail comes with its lamp's colour."""
    before = [
        yellowest(_hues(other, its_lamp), other.cover * part)
        for other, its_lamp in references
        if _has_leaves(other, part)
    ]
    if not (before and _has_leaves(frame, part)):
        return 0
    return float(np.median(before)) - yellowest(_hues(frame, lamp), frame.cover * part)


def _sharpening(frame: Detail, references: Sequence[Detail]) -> float:
    """The log of how much crisper the backdrop has become. A cleaner lens shows more flecks on well leaves too."""
    usual = np.median([other.crispness for other in references], axis=0)
    is_bare = np.max([one.cover for one in (frame, *references)], axis=0) < 0.05
    has_detail = is_bare & (usual >= np.percentile(usual, 75)) & (usual > 0.002)
    if has_detail.sum() < 8:
        return 0
    return max(float(np.log(np.median(frame.crispness[has_detail] / usual[has_detail]) + 1e-3)) - SHARPNESS_DOUBT, 0)


def _hues(frame: Detail, lamp: Floats) -> Floats:
    return log_hues(np.stack([frame.red, frame.green, frame.blue], axis=-1) / lamp)


def _has_leaves(frame: Detail, part: Cells) -> bool:
    return bool(frame.cover[part].sum() >= SMALLEST_PLANT)


def _shares(frame: Detail, references: Sequence[Detail], part: Cells, field: str, of: str) -> tuple[float, float]:
    """One field as a share of another, now and in the references. Both are 0 if either has too few leaves."""

    def share(detail: Detail) -> float:
        return float(getattr(detail, field)[part].sum() / max(getattr(detail, of)[part].sum(), 1e-6))

    before = [share(other) for other in references if _has_leaves(other, part)]
    return (share(frame), float(np.median(before))) if before and _has_leaves(frame, part) else (0, 0)
