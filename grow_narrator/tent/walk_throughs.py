"""The walk-through, joined to the picture that it is about."""

import threading
from typing import TYPE_CHECKING

from grow_narrator.host.errors import InputError
from grow_narrator.tent.examples import Examples
from grow_narrator.tent.records import WalkOption, WalkStep
from grow_narrator.tent.store.readings import now
from grow_narrator.verdicts import walk_key as walk
from grow_narrator.verdicts.ladder import HEALTHY, class_id

if TYPE_CHECKING:
    from grow_narrator.tent.tent import Tent


class Walks:
    def __init__(self, tent: "Tent") -> None:
        self._tent = tent
        self._history = tent.history
        self._catalogue = tent.narrator.catalogue
        self.examples = Examples(tent.narrator.home / "examples", tent.history, tent.frames)

    def step(
        self,
        answers: walk.Answers,
        about: int | None = None,
        crop: str | None = None,
        abandoned: threading.Event | None = None,
    ) -> WalkStep:
        """Give all the answers so far. `about` is the reading whose picture the grower is looking into."""
        answers = walk.checked(answers)
        picture = self._history.row(about) if about is not None else None
        if question := walk.next_question(answers):
            return WalkStep(question=question)
        crop = self._tent.crop_id(crop)
        if picture:
            about, crop = picture["about"] or about, crop or self._history.as_reading(picture).verdict.crop
        verdict = walk.verdict_from(answers, crop, self._catalogue)
        with self._history.database.transaction():
            # It belongs to no camera, so that it never stands in for what the camera sees.
            frame = picture and picture["frame"]
            reading_id = self._history.add_reading(None, now(), "walk-through", verdict, about=about, frame=frame)
        kept = bool(about and self.examples.keep_if_agreed(about, verdict))
        causes = [WalkOption(id=key, text=self._catalogue.conditions[key].name) for key in verdict.conditions]
        causes += [WalkOption(id=HEALTHY, text="nothing wrong")] * (verdict.status == "healthy")
        return WalkStep(
            reading=self._tent.narrated(self._history.reading(reading_id), abandoned),
            causes=causes if frame and crop else [],
            kept_as_example=kept,
        )

    def confirm_cause(self, reading_id: int, cause: str, crop: str | None = None) -> None:
        """The grower has checked, and vouches for it. The reading's picture becomes a training example."""
        row = self._history.row(reading_id)
        if not row["frame"]:
            raise InputError(f"Reading {reading_id} has no picture to learn from", "Walk through a photo or a camera.")
        crop = self._catalogue.crop_id(crop) if crop else self._history.as_reading(row).verdict.crop
        self.examples.keep(row["about"] or reading_id, crop, class_id(cause, self._catalogue), "confirmed")
