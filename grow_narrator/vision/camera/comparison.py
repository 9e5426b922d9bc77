"""Comparing a frame with its references: a sample of every signal, for the whole of it or for one plant."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import cast

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.verdict import Change
from grow_narrator.vision.camera import plant_signals, signals
from grow_narrator.vision.camera.detail import FINE_GRID, Detail
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.plant_regions import Cells
from grow_narrator.vision.camera.signals import Signal
from grow_narrator.vision.camera.trends import Sample
from grow_narrator.vision.camera.yellowing import Yellowing

DROOP_DOUBT = 0.01
"""By how much the two grids' measures of droop ordinarily differ."""
_EVERYWHERE = np.ones((FINE_GRID, FINE_GRID), bool)


@dataclass(frozen=True)
class References:
    usual: list[Look]
    """Confirmed frames from like hours."""
    shape: list[Look]
    """Frames from like hours since the plants were last cut or bent. There may be none yet."""
    familiar: list[Look]
    all_shape: list[Detail]
    """Frames from every hour of the last day of `shape`."""
    marks_when_cut: float


def details_of(looks: Iterable[Look]) -> list[Detail]:
    return [look.detail for look in looks if look.detail]


class Comparison:
    def __init__(self, hour: float, look: Look, references: References) -> None:
        detail = cast(Detail, look.detail)  # Only an old stored look can lack it.
        self._hour, self._look, self._detail, self._references = hour, look, detail, references
        self._in_like_light = plant_signals.in_like_light(detail, references.all_shape)
        self._yellowing = Yellowing(look, references.usual)

    def of_the_frame(self, *, is_cast: bool) -> tuple[Sample, dict[Change, Floats]]:
        """The sample, and a map of each signal. Under a brief colour cast, only novelty can be judged."""
        look, references = self._look, self._references
        novelty = signals.novelty(look, references.familiar)
        sample = Sample(hour=self._hour, droop=None, growth=None, yellowing=None, novelty=novelty.amount)
        maps: dict[Change, Floats] = {"unfamiliar": novelty.cells}
        if is_cast:
            return sample, maps
        sample.droop, maps["droop"] = signals.droop(look, references.shape or [look])
        sample.growth, maps["lost_canopy"] = signals.growth(look, references.shape or [look])
        sample.yellowing, maps["yellowing"] = self._yellowing.of(_EVERYWHERE)
        sample.marks, maps["marks"] = self._marks(_EVERYWHERE)
        if shape := self._in_like_light:
            # The coarse measures are held against like hours and the fine ones against like light, so they err apart.
            sample.droop = min(sample.droop, plant_signals.droop(self._detail, shape, _EVERYWHERE) + DROOP_DOUBT)
            sample.growth = (sample.growth + plant_signals.growth(self._detail, shape, _EVERYWHERE)) / 2
        return sample, maps

    def of_a_plant(self, part: Cells) -> Sample:
        return Sample(
            hour=self._hour,
            droop=plant_signals.droop(self._detail, self._in_like_light, part),
            growth=plant_signals.growth(self._detail, self._in_like_light, part),
            yellowing=self._yellowing.of(part).amount,
            marks=self._marks(part).amount,
        )

    def _marks(self, part: Cells) -> Signal:
        """Cutting a plant moves its score too, so the score counts only as far as it rose before the cut and since."""
        in_all, since = (
            plant_signals.marks(self._detail, details_of(looks), part)
            for looks in (self._references.usual, self._references.shape)
        )
        return Signal(min(in_all.amount, self._references.marks_when_cut + since.amount), in_all.cells)
