"""Choosing the alert thresholds with each camera left out in turn, and judging that camera with them.

The signals do not depend on the thresholds, so each run's recorded samples are followed again with other ones.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from grow_narrator.evals.cameras.results import Result, false_alerts_a_month
from grow_narrator.verdicts.verdict import Change
from grow_narrator.vision.camera.adjustments import Levels, ReviewAdjustments
from grow_narrator.vision.camera.trends import Trends

FEWEST_CAMERAS = 3
FACTORS = [round(2 ** (step / 8), 2) for step in range(-4, 5)]
"""The multiples of each shipped threshold that are tried."""
CHOSEN_KINDS: tuple[Change, ...] = ("droop", "yellowing", "lost_canopy", "marks")
FALSE_ALERTS_EACH = 0.15
"""The most false alerts that each kind may raise in a camera-month."""

OpenFrames = Mapping[Change, NDArray[np.bool_]]


def followed(result: Result, factors: Levels) -> OpenFrames:
    """For each kind of change, the run's frames at which it is open with these multiples of the thresholds."""
    all_trends, adjustments, changes = dict[int, Trends](), ReviewAdjustments(), list[set[Change]]()
    for step in result.steps:
        all_trends = {place: trends for place, trends in all_trends.items() if place < len(step.tracks)}
        for place, track in enumerate(step.tracks):
            if track.is_new or place not in all_trends:
                all_trends[place] = Trends(follows=track.follows, relaxed=factors)
            if track.sample:
                all_trends[place].add(track.sample, adjustments)
        changes.append({kind for trends in all_trends.values() for kind in trends.changes})
    return {kind: np.array([kind in now for now in changes]) for kind in set().union(*changes)}


def with_alerts_from(result: Result, open_frames: Iterable[NDArray[np.bool_]]) -> Result:
    is_open = np.any([np.zeros(len(result.steps), bool), *open_frames], axis=0)
    opened = np.flatnonzero(np.diff(is_open.astype(int), prepend=0) > 0)
    return replace(result, alerts=[result.steps[frame].hours for frame in opened])


class ThresholdChoice:
    def __init__(self, results: Sequence[Result]) -> None:
        self._results = results
        self._harmless = [one for one in results if not one.scenario.shows]
        self._open = {
            factor: [followed(one, dict.fromkeys(CHOSEN_KINDS, factor)) for one in self._harmless] for factor in FACTORS
        }

    def factors(self, without: str | None = None) -> Levels:
        """Each kind's multiple, chosen on every camera but one."""
        return {kind: self._lowest_quiet(kind, without) for kind in CHOSEN_KINDS}

    def judged(self, camera: str) -> list[Result]:
        """A camera's runs, with the thresholds that the other cameras choose."""
        factors = self.factors(without=camera)
        return [with_alerts_from(one, followed(one, factors).values()) for one in self._results if one.camera == camera]

    def _lowest_quiet(self, kind: Change, without: str | None) -> float:
        """A real decline may be far milder than a painted one, so a threshold goes as low as the noise allows."""

        def is_quiet(factor: float) -> bool:
            runs = [
                with_alerts_from(replace(result, baselines_lost=0), [frames[kind]] if kind in frames else [])
                for result, frames in zip(self._harmless, self._open[factor], strict=True)
                if result.camera != without
            ]
            return false_alerts_a_month(runs) <= FALSE_ALERTS_EACH

        # The next step up is taken, since an unseen camera may be noisier than all of these.
        return next((higher for factor, higher in pairwise(FACTORS) if is_quiet(factor)), FACTORS[-1])
