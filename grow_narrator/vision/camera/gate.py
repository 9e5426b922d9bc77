"""One camera's health gate: it keeps reference frames, and judges each new frame against them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.region import Region
from grow_narrator.verdicts.verdict import Change, Reason
from grow_narrator.vision.camera import signals
from grow_narrator.vision.camera.adjustments import STORED_AS, Levels, ReviewAdjustments, highest
from grow_narrator.vision.camera.comparison import References, compare, details_of
from grow_narrator.vision.camera.look import FEATURES, Look
from grow_narrator.vision.camera.plants import Plants
from grow_narrator.vision.camera.screening import NEVER_ACCEPTED, REASONS, Flaw, flaw_in
from grow_narrator.vision.camera.trends import DAY, FEWEST_FRAMES, STRONG_FROM, SUDDEN_HOURS, Trends

Stage = Literal["vegetative", "flower", "late_flower", "harvested"]
Note = Literal["trained", "flip", "late_flower", "harvest", "new_grow", "moved"]
Looks = Callable[[Iterable[int]], list[Look]]

REMEMBERED_HOURS, SPACING_HOURS = 72, 0.6
LIKE_HOURS, FEWEST_LIKE, MOST_LIKE = 1.5, 5, 9
FAMILIAR_AFTER_HOURS, MOST_FAMILIAR = 6, 40
MOST_REFERENCES = 24
"""How many frames, spread over a reference's time, are searched for those in a like light."""
PASSING_CAST_FROM, STRONG_CAST_FROM, LASTING_CAST_HOURS = 0.12, 0.6, 4
HANDLING_HOURS = 2
STRETCH_HOURS = 21 * DAY

_EVIDENCE: tuple[Change, ...] = ("droop", "yellowing", "lost_canopy", "unfamiliar")
EVIDENCE_SIZE = len(_EVIDENCE) + FEATURES


class Sighting(BaseModel):
    """A readable frame, whose look is stored under `id`."""

    id: int
    hour: float
    """The time in hours on the camera's own clock, which never runs backwards."""
    lights_on: float | None
    size: tuple[int, int]
    situation: str = ""
    """A label for the state that the frame was taken in. `confirm` uses only the latest run with the same label."""


@dataclass(frozen=True)
class Judgement:
    status: Literal["healthy", "worth_your_eyes", "learning", "unreadable"]
    changes: tuple[Change, ...] = ()
    reason: Reason | None = None
    is_fault: bool = False
    levels: Levels = field(default_factory=dict)
    evidence: Floats | None = None
    cells: Floats | None = None
    """A map over the grid of where the strongest change is."""
    usual_id: int | None = None
    """A confirmed frame from a like hour."""

    @property
    def region(self) -> Region | None:
        return None if self.cells is None else signals.region_of(self.cells)

    @property
    def heat_map(self) -> Floats | None:
        return None if self.cells is None else self.cells / self.cells.max()


class HealthGate(BaseModel, serialize_by_alias=True):
    stage: Stage = "vegetative"
    flipped_at: float | None = None
    view_from: int | None = None
    """The id of the first frame since the camera moved or the grow began. Reviews of earlier frames are ignored."""
    seen: list[Sighting] = []
    baseline: list[Sighting] = []
    """The frames that the grower confirmed as healthy, which do not roll forward. It is empty while learning."""
    baseline_fills_until: float = 0
    shape: list[Sighting] = []
    """The reference for droop and size. It equals the baseline until the grower cuts or bends the plants."""
    shape_fills: tuple[float, float] = (0, 0)
    """The hours between which healthy frames are added to `shape`."""
    familiar: list[Sighting] = []
    """The rolling reference for novelty, which takes in no flagged frame."""
    trends: Trends = Trends()
    """Those of the whole frame."""
    plants: Plants = Plants()
    adjustments: ReviewAdjustments = Field(ReviewAdjustments(), alias=STORED_AS)
    cast: tuple[float, float] | None = None
    """The hour when a colour cast was last seen, and how many lit hours it had lasted by then."""
    shifted_hours: list[float] = []
    """The hours of the latest run of frames in which the camera seems to have moved."""

    @property
    def all_trends(self) -> list[Trends]:
        return [self.trends, *self.plants.trends]

    @property
    def changes(self) -> tuple[Change, ...]:
        """What has lasted, in the whole frame or in any plant."""
        return tuple(dict.fromkeys(kind for trends in self.all_trends for kind in trends.changes))

    def levels(self) -> Levels:
        return highest(trends.levels() for trends in self.all_trends)

    def settle(self) -> None:
        for trends in self.all_trends:
            trends.settle(self.adjustments)

    def flaw_in(self, look: Look, looks: Looks) -> Flaw | None:
        references = details_of(looks(_spread_over(self.baseline or self.seen, MOST_LIKE)))
        flaw = flaw_in(look.detail, references) if look.detail else None
        return flaw if self.baseline or flaw in NEVER_ACCEPTED else None

    def remembered(self) -> set[int]:
        return {one.id for group in (self.seen, self.baseline, self.shape, self.familiar) for one in group}

    def confirm(self, hour: float) -> None:
        """Make the latest frames the baseline. If they span less than about a day, the next day is added too."""
        situation = self.seen[-1].situation
        start = max((index + 1 for index, one in enumerate(self.seen) if one.situation != situation), default=0)
        self.seen = [one.model_copy(update={"situation": ""}) for one in self.seen[start:]]
        self.baseline, self.shape, self.familiar = list(self.seen), list(self.seen), self.seen[-MOST_FAMILIAR:]
        self.baseline_fills_until = hour + DAY if self.seen[-1].hour - self.seen[0].hour < DAY - 4 else 0
        self.shape_fills = (0, self.baseline_fills_until)
        self.trends, self.plants, self.cast, self.shifted_hours = Trends(), Plants(), None, []
        self.stage = "vegetative" if self.stage == "harvested" else self.stage

    def note(self, note: Note, hour: float) -> None:
        if note == "trained":
            self.shape, self.familiar, self.seen, self.shifted_hours = [], [], self.seen[-1:], []
            self.shape_fills = (hour + HANDLING_HOURS, hour + HANDLING_HOURS + DAY)
            self.trends.forget_shape()
            self.plants = Plants()
        elif note == "flip":
            self.stage, self.flipped_at = "flower", hour
        elif note == "late_flower":
            self.stage = "late_flower"
        else:
            self.seen, self.baseline, self.shape, self.familiar, self.cast = [], [], [], [], None
            self.trends, self.adjustments, self.shifted_hours = Trends(), ReviewAdjustments(), []
            self.view_from, self.plants = None, Plants()
            if note != "moved":
                self.stage, self.flipped_at = "harvested" if note == "harvest" else "vegetative", None
        self._relax(hour)
        self.settle()

    def standing(self) -> Judgement:
        """The current judgement, with no new frame."""
        if not self.baseline:
            return Judgement("learning")
        return Judgement("worth_your_eyes" if self.changes else "healthy", self.changes, levels=self.levels())

    def like_hours(self, sighting: Sighting, references: Sequence[Sighting]) -> list[Sighting]:
        """The references nearest in hours since lights-on, since leaves rise and fall each day."""
        first_known = next((one.lights_on for one in (*references, sighting) if one.lights_on is not None), 0)

        def phase(one: Sighting) -> float:
            return one.hour - (first_known if one.lights_on is None else one.lights_on)

        def apart(one: Sighting) -> float:
            return abs((phase(one) - phase(sighting) + DAY / 2) % DAY - DAY / 2)

        nearest = sorted(references, key=apart)[:MOST_LIKE]
        return [one for rank, one in enumerate(nearest) if rank < FEWEST_LIKE or apart(one) <= LIKE_HOURS]

    def judge(self, sighting: Sighting, look: Look, looks: Looks, flaw: Flaw | None = None) -> Judgement:
        """A frame with a `flaw` is not judged, but is remembered, so that confirming can accept it."""
        if not flaw and self._has_moved(sighting, look, looks):
            self.note("moved", sighting.hour)
        self.view_from = self.view_from or sighting.id
        if not self.baseline:
            judgement = Judgement("learning")
            situation = f"{sighting.size}"
        elif sighting.size != self.baseline[-1].size:
            judgement = Judgement("unreadable", reason="resized", is_fault=True)
            situation = f"{sighting.size}"
        elif flaw:
            judgement, situation = Judgement("unreadable", reason=REASONS[flaw]), flaw
        else:
            judgement = self._against_baseline(sighting, look, looks)
            situation = "tinted" if judgement.reason else "changed" if self.changes else ""
        if not self.shifted_hours:
            self._keep(self.seen, sighting.model_copy(update={"situation": situation}))
            self.seen = [one for one in self.seen if one.hour > sighting.hour - REMEMBERED_HOURS]
        usual = (one.id for one in self.like_hours(sighting, self.baseline) if one.id != sighting.id)
        return replace(judgement, usual_id=next(usual, None))

    def _has_moved(self, sighting: Sighting, look: Look, looks: Looks) -> bool:
        before = [one.id for one in self.seen[-4:] if one.size == sighting.size]
        shifted = before and sighting.hour >= self.shape_fills[0] and signals.has_moved(look, looks(before))
        self.shifted_hours = hours = [*self.shifted_hours[: FEWEST_FRAMES - 1], sighting.hour] if shifted else []
        return len(hours) == FEWEST_FRAMES and hours[-1] - hours[0] >= SUDDEN_HOURS

    def _against_baseline(self, sighting: Sighting, look: Look, looks: Looks) -> Judgement:
        usual = looks(one.id for one in self.like_hours(sighting, self.baseline))
        tint = signals.tint(look, usual)
        is_cast = tint >= PASSING_CAST_FROM / (3 if self._cast_has_lasted() else 1.5 if self.cast else 1)
        # Dusk and the next dawn are two short casts, and not one that lasted all night.
        lasted = self.cast[1] + min(sighting.hour - self.cast[0], LIKE_HOURS) if self.cast else 0
        self.cast = (sighting.hour, lasted) if is_cast else None
        if self._cast_has_lasted() or tint >= STRONG_CAST_FROM:
            return Judgement("unreadable", reason="colour_cast", is_fault=self._cast_has_lasted())

        settled = [one for one in self.familiar if one.hour < sighting.hour - FAMILIAR_AFTER_HOURS]
        references = References(
            usual=usual,
            shape=looks(one.id for one in self.like_hours(sighting, self.shape)),
            familiar=looks(one.id for one in settled or self.familiar) or [look],
            all_usual=details_of(looks(_spread_over(self.baseline, MOST_REFERENCES))),
            all_shape=details_of(looks(_spread_over(_last_day_of(self.shape), MOST_REFERENCES))),
        )
        # The plants are found again with each frame that joins the reference.
        is_filling = sighting.hour < self.shape_fills[1] and not self.changes
        if references.all_shape and (is_filling or not self.plants.owners):
            self.plants.find(references.all_shape, sighting.size)
        self._relax(sighting.hour)
        sample, maps = compare(sighting.hour, look, references, is_cast=is_cast)
        # The head fitted to reviews sees only differences from recent frames, or it would learn the plant's age.
        recent = np.mean([one.features.mean(axis=(0, 1)) for one in references.familiar], axis=0)
        own = self.trends.scores(sample)
        signs = np.clip([own.get(kind, 0) for kind in _EVIDENCE], 0, 2) / 2
        evidence = np.concatenate([signs, look.features.mean(axis=(0, 1)) - recent], dtype="f4")
        sample.likeness = self.adjustments.likeness(evidence)
        if not self.shifted_hours:
            self.trends.add(sample, self.adjustments)
            if not is_cast:
                self.plants.add(sighting.hour, look, references, self.adjustments)

        beyond = {kind: score - self.trends.slack(kind, self.adjustments) for kind, score in own.items()}
        # A single frame with a strong signal raises no alert, but is not reported as healthy either.
        glimpsed: list[Change] = [kind for kind, score in beyond.items() if score >= STRONG_FROM]
        vanished = self.plants.vanished(sighting.hour, self.adjustments)
        glimpsed = ["unfamiliar"] if self.shifted_hours else glimpsed or (["lost_canopy"] if vanished else [])
        if not (changes := self.changes or tuple(glimpsed)):
            self._take_in(sighting, is_familiar=beyond["unfamiliar"] < 1)
            return Judgement("healthy", levels=self.levels(), evidence=evidence)
        cells = self.plants.outline(look, references, vanished)
        if cells is None:
            cells = maps.get(max(changes, key=lambda kind: beyond.get(kind, 0)), maps["unfamiliar"])
        return Judgement(
            "worth_your_eyes", changes, levels=self.levels(), evidence=evidence, cells=cells if cells.any() else None
        )

    def _cast_has_lasted(self) -> bool:
        return self.cast is not None and self.cast[1] >= LASTING_CAST_HOURS

    def _take_in(self, sighting: Sighting, is_familiar: bool) -> None:
        if sighting.hour < self.baseline_fills_until:
            self._keep(self.baseline, sighting)
        if sighting.hour < self.shape_fills[0]:
            return
        # The day of collecting shape references starts at its first frame, however long the night was.
        if not self.shape:
            self.shape_fills = (self.shape_fills[0], sighting.hour + DAY)
        if sighting.hour < self.shape_fills[1]:
            self._keep(self.shape, sighting)
        if is_familiar:
            self._keep(self.familiar, sighting)
            self.familiar = self.familiar[-MOST_FAMILIAR:]

    @staticmethod
    def _keep(frames: list[Sighting], sighting: Sighting) -> None:
        """Append the sighting, first dropping the previous newest frame if it is too close to the one before it."""
        crowded = len(frames) > 1 and frames[-1].hour - frames[-2].hour < SPACING_HOURS
        if crowded and frames[-1].situation == frames[-2].situation:
            frames.pop()
        frames.append(sighting)

    def _relax(self, hour: float) -> None:
        for trends in self.all_trends:
            trends.relaxed = self._relaxed(hour)

    def _relaxed(self, hour: float) -> Levels:
        if self.stage == "late_flower":  # Fan leaves fade and drop, and heavy buds lean.
            return {"yellowing": 2.5, "marks": 2.5, "lost_canopy": 1.5, "droop": 1.3}
        if self.flipped_at is not None and hour < self.flipped_at + STRETCH_HOURS:
            return {"droop": 1.5, "unfamiliar": 1.5, "marks": 1.5}
        return {"unfamiliar": 1.2, "marks": 1.5} if self.stage == "flower" else {}


def _last_day_of(sightings: Sequence[Sighting]) -> Sequence[Sighting]:
    """A seedling may double in three days, so frames from all three would give it no one size."""
    count = sum(one.hour > sightings[-1].hour - DAY for one in sightings)
    return sightings[-max(count, FEWEST_LIKE) :]


def _spread_over(sightings: Sequence[Sighting], most: int) -> list[int]:
    return [one.id for one in sightings[:: 1 + len(sightings) // most]]
