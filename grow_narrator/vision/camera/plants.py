"""Judging each plant in a frame by itself, so that three well ones do not hide a fourth."""

from collections.abc import Sequence
from statistics import median

import numpy as np
from pydantic import BaseModel

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.camera.adjustments import ReviewAdjustments
from grow_narrator.vision.camera.bumps import Shift
from grow_narrator.vision.camera.comparison import Comparison, References
from grow_narrator.vision.camera.detail import FINE_GRID, Detail
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.plant_regions import Cells, find_plants
from grow_narrator.vision.camera.trends import STRONG_FROM, Followed, Trends


class Plants(BaseModel):
    """It holds no plant if the frame has only one, since the whole frame is judged anyway."""

    owners: str = ""
    """For each cell of the fine grid, a digit that numbers its plant. It is empty until they have been found."""
    trends: list[Trends] = []

    def find(self, references: Sequence[Detail], size: tuple[int, int]) -> None:
        cover = np.median([other.cover for other in references], axis=0)
        owners, is_closed_canopy = find_plants(cover, size)
        follows: Followed = "part_of_canopy" if is_closed_canopy else "plant"
        count = int(owners.max()) + 1
        # While the reference fills, the same plants are found time and again, and their trends must run on.
        if count == len(self.trends) and all(len(set(owners[part & (cover > 0.1)])) == 1 for part in self._parts()):
            return
        self.owners = "".join(map(str, owners.ravel()))
        self.trends = [Trends(follows=follows) for _ in range(count)] if count > 1 else []

    def slide(self, shift: Shift) -> None:
        """Move each plant's part of the frame with a bumped view."""
        if self.owners:
            rows, columns = (
                (np.arange(FINE_GRID) - round(share * FINE_GRID)).clip(0, FINE_GRID - 1) for share in shift
            )
            self.owners = "".join(self.owners[row * FINE_GRID + column] for row in rows for column in columns)

    def add(self, comparison: Comparison, adjustments: ReviewAdjustments) -> None:
        """Follow each plant's signals, less what its neighbours share, which is the light or shows in the whole."""
        samples = [comparison.of_a_plant(part) for part in self._parts()]
        worse = [trends.worsening(sample) for trends, sample in zip(self.trends, samples, strict=True)]
        for trends, sample, own in zip(self.trends, samples, worse, strict=True):
            for name in own:
                shared = max(median(other[name] for other in worse if other is not own), 0)
                setattr(sample, name, getattr(sample, name) + (shared if name == "growth" else -shared))
            trends.add(sample, adjustments)

    def vanished(self, hour: float, adjustments: ReviewAdjustments) -> list[Trends]:
        """The plants of which the frame at this hour shows far too little, though that has yet to last."""
        return [
            trends
            for trends in self.trends
            if trends.samples
            and trends.samples[-1].hour == hour
            and trends.scores(trends.samples[-1])["lost_canopy"] - trends.slack("lost_canopy", adjustments)
            >= STRONG_FROM
        ]

    def outline(self, look: Look, references: References, vanished: list[Trends]) -> Floats | None:
        """A map of where the changed plants are, and where they were, or None if no one plant has changed."""
        changed = [part for part, one in zip(self._parts(), self.trends, strict=True) if one.changes or one in vanished]
        if not (changed and look.detail and references.all_shape):
            return None
        before = np.median([other.cover for other in references.all_shape], axis=0)
        cover: Floats = np.maximum(look.detail.cover, before) * np.any(changed, axis=0)
        return cover

    def _parts(self) -> list[Cells]:
        owners = np.frombuffer(self.owners.encode(), np.uint8) - ord("0")
        return [owners.reshape(FINE_GRID, FINE_GRID) == number for number in range(len(self.trends))]
