"""Asking a camera's source for whatever it has now."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from grow_narrator.host.errors import CameraError, PhotoError
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.records import Reading
from grow_narrator.tent.sources.folder import scan
from grow_narrator.tent.standing import longest_silence

if TYPE_CHECKING:
    from grow_narrator.tent.tent import Tent

log = logging.getLogger(__name__)


class Sources:
    def __init__(self, tent: "Tent") -> None:
        self._tent = tent
        self._history = tent.history
        self._monitor = tent.monitor
        self._polling: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self.unsettled: set[int] = set()
        """Folder cameras with a file that was still being written at the last look."""

    def poll(self, which: int | str) -> Iterator[Reading]:
        """A failure counts towards a fault, whose reading comes before the error."""
        camera_id = self._history.cameras.get(which).id
        with self._polling[camera_id]:
            camera = self._history.cameras.get(camera_id)
            try:
                if camera.settings.kind == "folder":
                    yield from self._poll_folder(camera)
                elif camera.settings.is_polled:
                    from grow_narrator.tent.sources.live import grab

                    yield self._tent.ingest(camera, grab(camera.settings))
            except (CameraError, PhotoError) as error:
                if fault := self._monitor.record_failure(camera.id, error.cause):
                    yield self._history.reading(fault)
                raise CameraError(error.cause, error.next_step) from None

    def _poll_folder(self, camera: Camera) -> Iterator[Reading]:
        found = scan(Path(camera.settings.source), camera.state, self._tent.narrator.home)
        (self.unsettled.add if found.unsettled else self.unsettled.discard)(camera.id)
        for file in found.files:
            first_new_id = self._history.next_id()
            try:
                if (reading := self._tent.ingest(camera, file.read())).id >= first_new_id:
                    yield reading
            except PhotoError as error:
                log.warning("%s: a file is left until it changes. %s", camera.name, error.cause)
        with self._monitor.changing(camera.id) as current:
            current.state.scanned_to, current.state.failures = found.scanned_to, 0
        silence = time.time() - (current.state.last_taken or time.time())
        is_dead = silence > longest_silence(camera.settings) and not found.unsettled
        if is_dead and (fault := self._monitor.record_failure(camera.id, "No new frame for a day", at_once=True)):
            yield self._history.reading(fault)
