"""Following a change in the colour of a camera's light, which must not be taken for a change in its leaves."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from grow_narrator.vision.camera import signals
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.sightings import LIKE_HOURS

PASSING_FROM, STRONG_FROM, LASTING_HOURS = 0.12, 0.6, 4
LEAF_PACE = 0.01
"""The most that leaves change the colour of a frame in an hour."""
SAME_LEAVES_WITHIN = 0.15


class Casts(BaseModel):
    present: tuple[float, float] | None = None
    """The hour of the latest frame, if that had a cast, and how many lit hours the cast had lasted by then."""
    true_colour: tuple[float, list[float]] | None = None
    """The hour and the overall colour of the latest frame that had no cast."""

    @property
    def has_lasted(self) -> bool:
        return self.present is not None and self.present[1] >= LASTING_HOURS

    def see(self, hour: float, look: Look, usual: Sequence[Look], previous: tuple[float, Look]) -> bool:
        """Follow one frame, and return whether its cast makes it unreadable. `previous` has its hour with it."""
        tint = signals.tint(look, usual)
        tint = self._sudden_tint(hour, look, *previous) if tint is None else tint
        is_cast = tint >= PASSING_FROM / (3 if self.has_lasted else 1.5 if self.present else 1)
        # Dusk and the next dawn are two short casts, and not one that lasted all night.
        lasted = self.present[1] + min(hour - self.present[0], LIKE_HOURS) if self.present else 0
        self.present = (hour, lasted) if is_cast else None
        if not is_cast:
            self.true_colour = (hour, signals.overall_colour(look).tolist())
        return self.has_lasted or tint >= STRONG_FROM

    def _sudden_tint(self, hour: float, look: Look, previous_hour: float, previous: Look) -> float:
        """With no backdrop in view, a new lamp is told from yellowing leaves by how suddenly the colour changes."""
        # Soil where there were leaves is a new colour too.
        if signals.scene_distance(look, [previous]) > SAME_LEAVES_WITHIN:
            return 0
        self.true_colour = self.true_colour or (previous_hour, signals.overall_colour(previous).tolist())
        since, colour = self.true_colour
        by_the_leaves = 0 if self.present else LEAF_PACE * (hour - since)
        return float(np.ptp(signals.overall_colour(look) - colour)) - by_the_leaves
