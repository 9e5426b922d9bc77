"""Comparing a whole frame with its references: one sample of every signal, and a map of each."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.verdict import Change
from grow_narrator.vision.camera import plant_signals, signals
from grow_narrator.vision.camera.detail import Detail
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.trends import Sample

DROOP_DOUBT = 0.01
"""By how much the two grids' measures of droop ordinarily differ."""


@dataclass(frozen=True)
class References:
    usual: list[Look]
    """Confirmed frames from like hours."""
    shape: list[Look]
    """Frames from like hours since the plants were last cut or bent. There may be none yet."""
    familiar: list[Look]
    all_usual: list[Detail]
    """Confirmed frames from every hour."""
    all_shape: list[Detail]
    """Frames from every hour of the last day of `shape`."""


def details_of(looks: Iterable[Look]) -> list[Detail]:
    return [look.detail for look in looks if look.detail]


def compare(hour: float, look: Look, references: References, *, is_cast: bool) -> tuple[Sample, dict[Change, Floats]]:
    """Under a brief colour cast, only novelty can be judged."""
    novelty = signals.novelty(look, references.familiar)
    sample = Sample(hour=hour, droop=None, growth=None, yellowing=None, novelty=novelty.amount)
    maps: dict[Change, Floats] = {"unfamiliar": novelty.cells}
    if is_cast:
        return sample, maps
    sample.droop, maps["droop"] = signals.droop(look, references.shape or [look])
    sample.growth, maps["lost_canopy"] = signals.growth(look, references.shape or [look])
    sample.yellowing, maps["yellowing"] = signals.yellowing(look, references.usual)
    if not (frame := look.detail):
        return sample, maps
    everywhere = np.ones_like(frame.cover, bool)
    if shape := details_of(references.shape):
        # The fine grid counts only clear green as leaf, so droop that it does not see is a change of light on a wall.
        sample.droop = min(sample.droop, plant_signals.droop(frame, shape, everywhere) + DROOP_DOUBT)
    if usual := plant_signals.in_like_light(frame, references.all_usual):
        sample.marks, marked = plant_signals.marks(frame, usual, everywhere)
        sample.browning, browned = plant_signals.browning(frame, usual, everywhere)
        maps["marks"] = marked + browned
    return sample, maps
