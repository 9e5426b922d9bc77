"""What a camera learns from the grower's reviews: how much change to tolerate, and what a problem looks like."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, ConfigDict

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.verdict import Change

Levels = dict[Change, float]
"""The size of each kind of change, as a multiple of the amount that raises an alert."""

CLEAR_BELOW = 0.6
MOST_TOLERANCE = 0.5
HEAD_FIRES_FROM = 0.7
RIDGE = 0.05
STORED_AS = "lessons"
"""The key under which the history keeps a camera's adjustments."""


def highest(several: Iterable[Levels]) -> Levels:
    """Each kind's highest level."""
    return dict(sorted((pair for levels in several for pair in levels.items()), key=lambda pair: pair[1]))


class ReviewAdjustments(BaseModel):
    model_config = ConfigDict(frozen=True)

    tolerance: Levels = {}
    head: tuple[float, ...] = ()
    """Linear weights over a frame's evidence, and then a bias. It can add alerts, but never silence one."""

    def likeness(self, evidence: Floats) -> float:
        """How much a frame resembles those marked as problems, as a multiple of the alert level."""
        return float(np.append(evidence, 1) @ self.head) / HEAD_FIRES_FROM if self.head else 0


@dataclass(frozen=True)
class FrameEvidence:
    levels: Levels
    evidence: Floats


@dataclass(frozen=True)
class LabelledFrames:
    """The frames of one reviewed episode, in order. The last third is held out."""

    is_problem: bool
    frames: Sequence[FrameEvidence]

    @property
    def taught(self) -> Sequence[FrameEvidence]:
        return self.frames[: len(self.frames) * 2 // 3]

    @property
    def held_out(self) -> Sequence[FrameEvidence]:
        return self.frames[len(self.frames) * 2 // 3 :]


def learn(
    current: ReviewAdjustments, reviewed: Sequence[LabelledFrames], calm: LabelledFrames, excused: Levels
) -> ReviewAdjustments | None:
    """The most complete update that does no worse on the held-out frames, or None.

    `excused` is the extra allowance that the caller will apply with the update, so it is counted in the test.
    """
    tolerance, head = _tolerance(reviewed), _head(reviewed, calm)
    everything = [*reviewed, calm]
    missed_before, flagged_before = _error_rates(current, {}, everything)
    for candidate in (
        ReviewAdjustments(tolerance=tolerance, head=head),
        ReviewAdjustments(tolerance=tolerance, head=current.head),
        ReviewAdjustments(tolerance=current.tolerance, head=head),
    ):
        missed, flagged = _error_rates(candidate, excused, everything)
        no_worse = missed <= missed_before and missed + flagged <= missed_before + flagged_before
        if no_worse and (
            excused or candidate != current or candidate == ReviewAdjustments(tolerance=tolerance, head=head)
        ):
            return candidate
    return None


def _tolerance(reviewed: Sequence[LabelledFrames]) -> Levels:
    """For each kind of change, enough tolerance to silence the false alarms, but not a confirmed problem."""
    tolerance: Levels = {}
    for kind in {kind for episode in reviewed for frame in episode.taught for kind in frame.levels} - {"like_marked"}:
        peaks = [
            (episode.is_problem, max((frame.levels.get(kind, 0) for frame in episode.taught), default=0))
            for episode in reviewed
        ]
        wanted = max((peak - CLEAR_BELOW for is_problem, peak in peaks if not is_problem and peak >= 1), default=0)
        room = min((peak - 1 for is_problem, peak in peaks if is_problem and peak >= 1), default=MOST_TOLERANCE)
        if amount := min(wanted, room, MOST_TOLERANCE):
            tolerance[kind] = amount
    return tolerance


def _head(reviewed: Sequence[LabelledFrames], calm: LabelledFrames) -> tuple[float, ...]:
    if len({episode.is_problem for episode in reviewed if episode.taught}) < 2:
        return ()
    rows = [(frame.evidence, episode.is_problem) for episode in (*reviewed, calm) for frame in episode.taught]
    inputs = np.array([np.append(evidence, 1) for evidence, _ in rows])
    is_problem = np.array([label for _, label in rows])
    weighted = inputs.T / np.where(is_problem, is_problem.sum(), (~is_problem).sum())
    weights = np.linalg.solve(weighted @ inputs + RIDGE * np.eye(len(weighted)), weighted @ is_problem)
    return tuple(weights.tolist())


def _error_rates(
    adjustments: ReviewAdjustments, excused: Mapping[Change, float], reviewed: Sequence[LabelledFrames]
) -> tuple[float, float]:
    """The shares of held-out problem frames that are missed, and of held-out fine ones that are flagged."""

    def is_flagged(frame: FrameEvidence) -> bool:
        levels: Levels = {**frame.levels, "like_marked": adjustments.likeness(frame.evidence)}
        return any(
            level - max(adjustments.tolerance.get(kind, 0), excused.get(kind, 0)) >= 1 for kind, level in levels.items()
        )

    def wrong(is_problem: bool) -> float:
        frames = [frame for episode in reviewed if episode.is_problem == is_problem for frame in episode.held_out]
        return sum(is_flagged(frame) != is_problem for frame in frames) / max(len(frames), 1)

    return wrong(True), wrong(False)
