"""One camera's health gate: it keeps reference frames, and judges each new frame against them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from grow_narrator.verdicts.verdict import Change
from grow_narrator.vision.camera.adjustments import STORED_AS, Levels, ReviewAdjustments, highest
from grow_narrator.vision.camera.bumps import Shift, shift_of
from grow_narrator.vision.camera.casts import Casts
from grow_narrator.vision.camera.comparison import Comparison, References, details_of
from grow_narrator.vision.camera.judgement import Judgement
from grow_narrator.vision.camera.look import FEATURES, Look
from grow_narrator.vision.camera.plants import Plants
from grow_narrator.vision.camera.screening import NEVER_ACCEPTED, Flaw, flaw_in
from grow_narrator.vision.camera.sightings import (
    MOST_LIKE,
    Sighting,
    keep,
    last_day_of,
    like_hours,
    spread_over,
)
from grow_narrator.vision.camera.trends import DAY, FEWEST_FRAMES, STRONG_FROM, SUDDEN_HOURS, Trends

Stage = Literal["vegetative", "flower", "late_flower", "harvested"]
Note = Literal["trained", "flip", "late_flower", "harvest", "new_grow", "moved"]
Looks = Callable[[Iterable[int]], list[Look]]

REMEMBERED_HOURS = 72
FAMILIAR_AFTER_HOURS, MOST_FAMILIAR = 6, 40
MOST_REFERENCES = 24
"""How many frames, spread over a reference's time, are searched for those in a like light."""
HANDLING_HOURS = 2
STRETCH_HOURS = 21 * DAY

_EVIDENCE: tuple[Change, ...] = ("droop", "yellowing", "lost_canopy", "unfamiliar")
EVIDENCE_SIZE = len(_EVIDENCE) + FEATURES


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
    marks_when_cut: float = 0
    """How far marks had already spread when `shape` was last begun."""
    familiar: list[Sighting] = []
    """The rolling reference for novelty, which takes in no flagged frame."""
    trends: Trends = Trends()
    """Those of the whole frame."""
    plants: Plants = Plants()
    adjustments: ReviewAdjustments = Field(ReviewAdjustments(), alias=STORED_AS)
    casts: Casts = Casts()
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
        references = looks(spread_over(self.baseline or self.seen, MOST_LIKE))
        flaw = flaw_in(look.detail, details_of(references)) if look.detail else None
        # Rows of plants or shelves that have slid up or down look much like bands.
        if flaw == "banded" and (shift := shift_of(look, references)) and shift.is_small:
            return None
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
        self.trends, self.plants, self.casts, self.shifted_hours = Trends(), Plants(), Casts(), []
        self.marks_when_cut = 0
        self.stage = "vegetative" if self.stage == "harvested" else self.stage

    def note(self, note: Note, hour: float) -> None:
        if note == "trained":
            self.shape, self.familiar, self.seen, self.shifted_hours = [], [], self.seen[-1:], []
            self.shape_fills = (hour + HANDLING_HOURS, hour + HANDLING_HOURS + DAY)
            self.marks_when_cut = self.trends.least_marks_today()
            self.trends.forget_shape()
            self.plants = Plants()
        elif note == "flip":
            self.stage, self.flipped_at = "flower", hour
        elif note == "late_flower":
            self.stage = "late_flower"
        else:
            self.seen, self.baseline, self.shape, self.familiar, self.casts = [], [], [], [], Casts()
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

    def judge(self, sighting: Sighting, look: Look, looks: Looks, flaw: Flaw | None = None) -> Judgement:
        """A frame with a `flaw` is not judged, but is remembered, so that confirming can accept it."""
        shift = None if flaw else self._lasting_shift(sighting, look, looks)
        if shift and shift.is_small and self.baseline:
            # The backbone's features slide poorly, so novelty starts afresh, unless that would end an open change.
            self.familiar = self.familiar if {"unfamiliar", "like_marked"} & set(self.changes) else []
            self.shifted_hours = []
            self.plants.slide(shift)
            keep(self.seen, sighting.model_copy(update={"situation": self.seen[-1].situation}))
            return Judgement("worth_your_eyes", self.changes or ("unfamiliar",), levels=self.levels(), bump=shift)
        if shift:
            self.note("moved", sighting.hour)
        self.view_from = self.view_from or sighting.id
        if not self.baseline:
            judgement = Judgement("learning")
            situation = f"{sighting.size}"
        elif sighting.size != self.baseline[-1].size:
            judgement = Judgement("unreadable", reason="resized", is_fault=True)
            situation = f"{sighting.size}"
        elif flaw:
            judgement, situation = Judgement("unreadable", reason=flaw), flaw
        else:
            judgement = self._against_baseline(sighting, look, looks)
            situation = "tinted" if judgement.reason else "changed" if self.changes else ""
        if not self.shifted_hours:
            keep(self.seen, sighting.model_copy(update={"situation": situation}))
            self.seen = [one for one in self.seen if one.hour > sighting.hour - REMEMBERED_HOURS]
        usual = (one.id for one in like_hours(sighting, self.baseline) if one.id != sighting.id)
        return replace(judgement, usual_id=next(usual, None))

    def _lasting_shift(self, sighting: Sighting, look: Look, looks: Looks) -> Shift | None:
        before = [one.id for one in self.seen[-4:] if one.size == sighting.size]
        shift = shift_of(look, looks(before)) if before and sighting.hour >= self.shape_fills[0] else None
        self.shifted_hours = hours = [*self.shifted_hours[: FEWEST_FRAMES - 1], sighting.hour] if shift else []
        return shift if len(hours) == FEWEST_FRAMES and hours[-1] - hours[0] >= SUDDEN_HOURS else None

    def _against_baseline(self, sighting: Sighting, look: Look, looks: Looks) -> Judgement:
        usual = looks(one.id for one in like_hours(sighting, self.baseline))
        previous = (self.seen[-1].hour, looks([self.seen[-1].id])[0])
        if self.casts.see(sighting.hour, look, usual, previous):
            return Judgement("unreadable", reason="colour_cast", is_fault=self.casts.has_lasted)
        is_cast = self.casts.present is not None

        settled = [one for one in self.familiar if one.hour < sighting.hour - FAMILIAR_AFTER_HOURS]
        references = References(
            usual=usual,
            shape=looks(one.id for one in like_hours(sighting, self.shape)),
            familiar=looks(one.id for one in settled or self.familiar) or [look],
            all_shape=details_of(looks(spread_over(last_day_of(self.shape), MOST_REFERENCES))),
            marks_when_cut=self.marks_when_cut,
        )
        # The plants are found again with each frame that joins the reference.
        is_filling = sighting.hour < self.shape_fills[1] and not self.changes
        if references.all_shape and (is_filling or not self.plants.owners):
            self.plants.find(references.all_shape, sighting.size)
        self._relax(sighting.hour)
        comparison = Comparison(sighting.hour, look, references)
        sample, maps = comparison.of_the_frame(is_cast=is_cast)
        # The head fitted to reviews sees only differences from recent frames, or it would learn the plant's age.
        recent = np.mean([one.features.mean(axis=(0, 1)) for one in references.familiar], axis=0)
        own = self.trends.scores(sample)
        signs = np.clip([own.get(kind, 0) for kind in _EVIDENCE], 0, 2) / 2
        evidence = np.concatenate([signs, look.features.mean(axis=(0, 1)) - recent], dtype="f4")
        sample.likeness = self.adjustments.likeness(evidence)
        if not self.shifted_hours:
            self.trends.add(sample, self.adjustments)
            if references.all_shape and not is_cast:
                self.plants.add(comparison, self.adjustments)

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

    def _take_in(self, sighting: Sighting, is_familiar: bool) -> None:
        if sighting.hour < self.baseline_fills_until:
            keep(self.baseline, sighting)
        if sighting.hour < self.shape_fills[0]:
            return
        # The day of collecting shape references starts at its first frame, however long the night was.
        if not self.shape:
            self.shape_fills = (self.shape_fills[0], sighting.hour + DAY)
        if sighting.hour < self.shape_fills[1]:
            keep(self.shape, sighting)
        if is_familiar:
            keep(self.familiar, sighting)
            self.familiar = self.familiar[-MOST_FAMILIAR:]

    def _relax(self, hour: float) -> None:
        for trends in self.all_trends:
            trends.relaxed = self._relaxed(hour)

    def _relaxed(self, hour: float) -> Levels:
        if self.stage == "late_flower":  # Fan leaves fade and drop, and heavy buds lean.
            return {"yellowing": 4, "marks": 2.5, "lost_canopy": 1.5, "droop": 1.3}
        if self.flipped_at is not None and hour < self.flipped_at + STRETCH_HOURS:
            return {"droop": 1.5, "unfamiliar": 1.5, "marks": 1.5}
        return {"unfamiliar": 1.2, "marks": 1.5} if self.stage == "flower" else {}
