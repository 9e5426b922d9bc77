"""Narrating stored readings. A verdict is stored first, so that a slow or broken model loses nothing."""

import logging
import threading

from grow_narrator.host.errors import HistoryError, UngroundedError
from grow_narrator.narrator.writer import COULD_NOT_WRITE, Writer
from grow_narrator.tent.records import CameraStatus, Reading, StoredNarration
from grow_narrator.tent.store.readings import ReadingStore
from grow_narrator.verdicts.verdict import Verdict

log = logging.getLogger(__name__)


class Narrations:
    def __init__(self, readings: ReadingStore, writer: Writer) -> None:
        self._readings = readings
        self._writer = writer
        self._failures_logged: set[str] = set()

    def write_and_store(self, reading: Reading, abandoned: threading.Event | None = None) -> Reading:
        """The reading with its narration, for which this waits if the model has yet to write it."""
        if reading.narration:
            return reading
        narration = self._write(reading.verdict, run_model=True, abandoned=abandoned)
        try:
            if narration.text != COULD_NOT_WRITE:
                self._readings.set_narration(reading, narration)
        except HistoryError as error:
            log.warning("A narration was not kept, but its verdict was. %s", error)
        return reading.model_copy(update={"narration": narration})

    def without_waiting(self, reading: Reading) -> Reading:
        """The reading with its narration, or with a stand-in that needs no model and is not stored."""
        if reading.narration:
            return reading
        return reading.model_copy(update={"narration": self._write(reading.verdict, run_model=False)})

    def text_for(self, status: CameraStatus) -> str:
        """What to say of a camera now. It never waits for the model."""
        if status.reading and status.reading.narration and status.reading.verdict == status.verdict:
            text = status.reading.narration.text
        else:
            text = self._write(status.verdict, run_model=False).text
        return f"{text} {status.notice}".strip()

    def _write(self, verdict: Verdict, *, run_model: bool, abandoned: threading.Event | None = None) -> StoredNarration:
        """Narrate the verdict. If it cannot be worded, a fixed notice is returned, so the reading is still shown."""
        try:
            return StoredNarration(**self._writer.write(verdict, abandoned=abandoned, run_model=run_model).to_json())
        except UngroundedError as error:
            if error.cause not in self._failures_logged:
                self._failures_logged.add(error.cause)
                log.warning("%s", error)
            return StoredNarration(text=COULD_NOT_WRITE, mode="plain", fallback=str(error))
