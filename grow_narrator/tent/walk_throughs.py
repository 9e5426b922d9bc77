"""Walk-throughs: questions that lead the grower to a verdict, which is stored with the picture that it is about."""

import threading
from collections.abc import Callable

from grow_narrator.host.errors import InputError
from grow_narrator.tent.examples import Examples
from grow_narrator.tent.narrations import Narrations
from grow_narrator.tent.records import WalkStep, now
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts import walk_key
from grow_narrator.verdicts.ladder import HEALTHY, class_id
from grow_narrator.verdicts.walk_key import WalkOption


class WalkThroughs:
    def __init__(self, history: History, narrations: Narrations, crop_id: Callable[[str | None], str | None]) -> None:
        self._history = history
        self._readings = history.readings
        self._catalogue = history.catalogue
        self._narrations = narrations
        self._crop_id = crop_id
        self.examples = Examples(history)

    def step(
        self,
        answers: walk_key.Answers,
        about: int | None = None,
        crop: str | None = None,
        abandoned: threading.Event | None = None,
    ) -> WalkStep:
        """The next question or the result, given all the answers so far. `about` is the reading being looked into."""
        answers = walk_key.checked(answers)
        details = self._readings.details(about) if about is not None else None
        if question := walk_key.next_question(answers):
            return WalkStep(question=question)
        crop = self._crop_id(crop)
        if about and details:
            about, crop = details.about or about, crop or self._readings.get(about).verdict.crop
        verdict = walk_key.verdict_from(answers, crop, self._catalogue)
        with self._history.transaction():
            # The reading belongs to no camera, so that it never replaces a camera's own verdict.
            picture = details.picture if details else None
            reading_id = self._readings.add(None, now(), "walk-through", verdict, about=about, picture=picture)
        kept = bool(about and self.examples.keep_if_agreed(about, verdict))
        causes = [WalkOption(id=key, text=self._catalogue.conditions[key].name) for key in verdict.conditions]
        if verdict.status == "healthy":
            causes.append(WalkOption(id=HEALTHY, text="nothing wrong"))
        return WalkStep(
            reading=self._narrations.write_and_store(self._readings.get(reading_id), abandoned),
            causes=causes if picture and crop else [],
            kept_as_example=kept,
        )

    def confirm_cause(self, reading_id: int, cause: str, crop: str | None = None) -> None:
        """Keep the reading's picture as a training example of a cause that the grower has checked and confirmed."""
        details = self._readings.details(reading_id)
        if not details.picture:
            raise InputError(f"Reading {reading_id} has no picture to learn from", "Walk through a photo or a camera.")
        crop = self._catalogue.crop_id(crop) if crop else self._readings.get(reading_id).verdict.crop
        self.examples.keep(details.about or reading_id, crop, class_id(cause, self._catalogue), "confirmed")
