"""From single frames' signals to changes that last: a day's medians, an allowance for growth, and hysteresis."""

from collections.abc import Collection, Iterable
from statistics import median
from typing import Literal

from pydantic import BaseModel

from grow_narrator.verdicts.verdict import Change
from grow_narrator.vision.camera.adjustments import CLEAR_BELOW, Levels, ReviewAdjustments

DROOP_FROM = 0.06
YELLOWING_FROM = 0.27
Followed = Literal["frame", "plant", "part_of_canopy"]
LOST_FROM, ONE_PLANT_LOST_FROM = 0.56, 0.42
"""The log of the peak size over the present one: 43% gone, or 34% of a plant that is held against its neighbours."""
PART_ROOM = 1.7
"""Leaves cross in and out of a mere part of a canopy, so each of its thresholds is this much higher."""
MARKS_FROM = 0.054
USUAL_NOVELTY, NOVELTY_FROM = 0.1, 0.3
STRONG_FROM = 2.0

HANG_PER_GROWTH = 0.4
"""The extra droop allowed for each unit of growth. Bigger leaves hang more, and a wilting plant does not grow."""
HEALTHY_PACE = 0.03 / 24
MOST_CREDIT = 0.04
MARKS_PER_GROWTH = 0.05
COLLAPSE_HOURS = 3
"""One plant that stays shrunken for this long, while its neighbours do not, need not wait for the day's median."""

DAY, FEWEST_IN_A_DAY, FEWEST_FRAMES, SUDDEN_HOURS, STEP_HOURS = 24, 5, 3, 1, 0.25
_ON_THE_LEAVES = ("yellowing", "marks")


def _upper(day: list[float]) -> float:
    """The day's upper quartile, or the latest frames if they are higher."""
    return max(sorted(day)[3 * len(day) // 4], *day[-FEWEST_FRAMES:])


def _by_kind(rows: Iterable[Levels]) -> dict[Change, list[float]]:
    days: dict[Change, list[float]] = {}
    for row in rows:
        for kind, score in row.items():
            days.setdefault(kind, []).append(score)
    return days


class Sample(BaseModel):
    """One frame's signals. Those that depend on the canopy's colour are None during a brief colour cast."""

    hour: float
    droop: float | None
    growth: float | None
    yellowing: float | None
    marks: float | None = None
    novelty: float = 0
    likeness: float = 0


class Trends(BaseModel):
    follows: Followed = "frame"
    samples: list[Sample] = []
    watched_hours: float = 0
    least_marks: float = 0
    """Bigger leaves have fewer edges that look like marks, so this falls as the plant grows."""
    peak_growth: float = 0
    credit: float = 0
    """Extra droop that growth has justified, and that has not yet been added to `allowed_droop`."""
    allowed_droop: float = 0
    changes: list[Change] = []
    excused: Levels = {}
    """An allowance for changes that the grower called fine while they were open. It shrinks as the change does."""
    relaxed: Levels = {}
    """Multiples of the usual thresholds, for the stage of growth."""

    def add(self, sample: Sample, adjustments: ReviewAdjustments) -> None:
        hours = sample.hour - self.samples[-1].hour if self.samples else 0
        if len(self.samples) > FEWEST_FRAMES and sample.hour - self.samples[-2].hour < STEP_HOURS:
            # Close samples are thinned, so that each hour weighs the same however often a camera is read.
            self.samples.pop()
        self.samples.append(sample)
        self.watched_hours += hours
        in_the_day = sum(earlier.hour > sample.hour - DAY for earlier in self.samples)
        self.samples = self.samples[-max(in_the_day, FEWEST_IN_A_DAY) :]
        self._allow_for_growth(hours)
        self.settle(adjustments)

    def settle(self, adjustments: ReviewAdjustments, reopening: Collection[str] = ()) -> None:
        """Open and clear changes. A mild one must show in the day's median, and a strong one need last only an hour.

        The kinds in `reopening` were open before, so they open again unless they have calmed down.
        """
        rows = [self.scores(sample) for sample in self.samples]
        latest, lately = self._spanning(SUDDEN_HOURS), self._spanning(COLLAPSE_HOURS)
        for kind, day in _by_kind(rows).items():
            level = median(day)
            hour = [row[kind] for row in rows[-latest:] if kind in row] if latest else []
            if kind in self.excused:
                self.excused[kind] = min(self.excused[kind], max(_upper(day), 0))
            slack = self.slack(kind, adjustments)
            # Leaves hang and light falls differently each morning, so a few hours tell nothing of a mild change.
            has_a_day = len(day) >= FEWEST_IN_A_DAY and self.watched_hours >= DAY / 2
            slow = has_a_day and level - slack >= 1 and max(day[-FEWEST_FRAMES:]) - slack >= 1
            sudden = len(hour) >= FEWEST_FRAMES and min(hour) - slack >= STRONG_FROM
            if self.follows != "frame" and kind == "lost_canopy" and lately:
                sudden |= min(row.get(kind, 0) for row in rows[-lately:]) - slack >= 1
            # A morning of glare can drag the median down, so most of the day has to be under the threshold too.
            calm = max(level, median(day[-FEWEST_FRAMES:])) - slack < CLEAR_BELOW and _upper(day) - slack < 1
            if kind not in self.changes and (slow or sudden or (kind in reopening and not calm)):
                self.changes.append(kind)
            elif kind in self.changes and calm:
                self.changes.remove(kind)

    def slack(self, kind: Change, adjustments: ReviewAdjustments) -> float:
        return max(adjustments.tolerance.get(kind, 0), self.excused.get(kind, 0))

    def worsening(self, sample: Sample) -> dict[str, float]:
        """How far each of the sample's signals is on the bad side of its reference."""
        references = {
            "droop": self.allowed_droop,
            "growth": self.peak_growth,
            "yellowing": 0,
            "marks": self.least_marks,
        }
        return {
            name: reference - amount if name == "growth" else amount - reference
            for name, reference in references.items()
            if (amount := getattr(sample, name)) is not None
        }

    def scores(self, sample: Sample) -> Levels:
        worse = self.worsening(sample)
        scores: Levels = {
            "unfamiliar": (sample.novelty - USUAL_NOVELTY) / (NOVELTY_FROM - USUAL_NOVELTY),
            "like_marked": sample.likeness,
        }
        if "droop" in worse:
            scores["droop"] = worse["droop"] / DROOP_FROM
            scores["lost_canopy"] = worse["growth"] / (ONE_PLANT_LOST_FROM if self.follows == "plant" else LOST_FROM)
            scores["yellowing"] = worse["yellowing"] / YELLOWING_FROM
        if "marks" in worse:
            # Leaves that fold as they wilt show more edges, which are not marks.
            scores["marks"] = worse["marks"] / MARKS_FROM - max(scores["droop"], 0) / 2
        room = PART_ROOM if self.follows == "part_of_canopy" else 1
        return {kind: score / room / self.relaxed.get(kind, 1) for kind, score in scores.items()}

    def levels(self) -> Levels:
        return {kind: median(day) for kind, day in _by_kind(map(self.scores, self.samples)).items()}

    def excuse_all(self) -> Levels:
        """The allowance that each open change would need in order to clear."""
        days = _by_kind(map(self.scores, self.samples))
        return {kind: _upper(days.get(kind, [0])) for kind in self.changes}

    def least_marks_today(self) -> float:
        return max(min((sample.marks for sample in self.samples if sample.marks is not None), default=0), 0)

    def forget_shape(self) -> None:
        """Reset all but the leaves' colour and marks, after the grower has cut or bent the plants."""
        fresh: dict[str, float | None] = {"droop": 0, "novelty": 0, "likeness": 0}
        if "marks" not in self.changes:  # The cut may have come hours before the note, and have raised their score.
            fresh["marks"] = None
        self.samples = [
            sample.model_copy(update=fresh | {"growth": None if sample.growth is None else 0})
            for sample in self.samples
        ]
        self.peak_growth = self.credit = self.allowed_droop = 0
        self.changes = [kind for kind in self.changes if kind in _ON_THE_LEAVES]
        self.excused = {kind: amount for kind, amount in self.excused.items() if kind in _ON_THE_LEAVES}

    def _spanning(self, hours: float) -> int:
        """How many of the newest samples it takes to span this long, or 0 if all of them together span less."""
        counts = range(FEWEST_FRAMES, len(self.samples) + 1)
        return next((n for n in counts if self.samples[-1].hour - self.samples[-n].hour >= hours), 0)

    def _allow_for_growth(self, hours: float) -> None:
        """Raise the peak size and the allowed droop as the plant grows. A slow decline never moves them."""
        sizes = [sample.growth for sample in self.samples if sample.growth is not None]
        droops = [sample.droop for sample in self.samples if sample.droop is not None]
        if len(sizes) < FEWEST_IN_A_DAY:
            return
        grown = max(median(sizes) - self.peak_growth, 0)
        self.peak_growth += grown
        if len(marks := [one.marks for one in self.samples if one.marks is not None]) >= FEWEST_IN_A_DAY:
            self.least_marks = min(self.least_marks, max(median(marks), -MARKS_PER_GROWTH * self.peak_growth))
        self.credit = min(max(self.credit + HANG_PER_GROWTH * (grown - HEALTHY_PACE * hours), 0), MOST_CREDIT)
        if "droop" not in self.changes:
            spent = min(self.credit, max(median(droops) - self.allowed_droop, 0))
            self.allowed_droop += spent
            self.credit -= spent
