"""Taking frames in: asking a camera's source for whatever it has now, and having each frame judged."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from grow_narrator.host.errors import CameraError, HistoryError, InputError, PhotoError
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.monitor import Monitor
from grow_narrator.tent.records import Reading
from grow_narrator.tent.sources.folder import scan
from grow_narrator.tent.sources.frames import Frame, measure_frame
from grow_narrator.tent.store.frames import KEPT_SIDE
from grow_narrator.tent.store.history import History
from grow_narrator.vision.camera.detail import Canopy, Detail
from grow_narrator.vision.decode import decode_part
from grow_narrator.vision.photo.chain import PhotoChain

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, history: History, monitor: Monitor, chain: Callable[[], PhotoChain]) -> None:
        self._history = history
        self._monitor = monitor
        self._chain = chain
        self._polling: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self.unsettled: set[int] = set()
        """Folder cameras with a file that was still being written at the last look."""

    def poll(self, which: int | str) -> Iterator[Reading]:
        """Yield a reading for each new frame. A failure raises, after yielding the fault's reading if it opens one."""
        camera_id = self._history.cameras.get(which).id
        with self._polling[camera_id]:
            camera = self._history.cameras.get(camera_id)
            try:
                if camera.settings.kind == "folder":
                    yield from self._poll_folder(camera)
                elif camera.settings.is_polled:
                    from grow_narrator.tent.sources.live import grab

                    yield self.ingest(camera, grab(camera.settings))
                elif camera.settings.kind == "posted":
                    yield from self._notice_silence(camera)
            except (CameraError, PhotoError) as error:
                if fault := self._monitor.record_failure(camera.id, error.cause):
                    yield self._history.readings.get(fault)
                raise CameraError(error.cause, error.next_step) from None

    def ingest(self, camera: Camera, frame: Frame) -> Reading:
        """Judge a frame and store its verdict. A frame that is already stored gives its old reading."""
        if known := self._history.readings.with_identity(frame.identity(camera.id)):
            return known
        self._measure_old_looks_again(camera)
        measured = measure_frame(frame, camera.settings, self._chain())
        record = partial(self._monitor.record_frame, camera.id, frame, measured)
        try:
            return self._history.readings.get(record())
        except HistoryError:
            if not self._history.frames.make_room():
                raise
            return self._history.readings.get(record())

    def _measure_old_looks_again(self, camera: Camera) -> None:
        """Give looks from before an upgrade the detail that they lack, from their stored frames."""
        for reading_id in self._history.gates.lacking_detail(camera.id):
            detail = None
            with suppress(InputError):
                jpeg = self._history.frames.read(self._history.readings.details(reading_id).picture)
                canopy = Canopy.of(decode_part(jpeg, KEPT_SIDE, None, 0, camera.name))
                detail = Detail.of(canopy, canopy.patches(self._chain().backbone))
            with self._history.transaction():
                self._history.gates.set_detail(reading_id, detail)

    def _poll_folder(self, camera: Camera) -> Iterator[Reading]:
        found = scan(Path(camera.settings.source), camera.state, self._history.home)
        if found.unsettled:
            self.unsettled.add(camera.id)
        else:
            self.unsettled.discard(camera.id)
        for file in found.files:
            first_new_id = self._history.readings.next_id()
            try:
                if (reading := self.ingest(camera, file.read())).id >= first_new_id:
                    yield reading
            except PhotoError as error:
                log.warning("%s: a file is left until it changes. %s", camera.name, error.cause)
        with self._history.editing_camera(camera.id) as current:
            current.state.scanned_to, current.state.failures = found.scanned_to, 0
        if not found.unsettled:
            yield from self._notice_silence(current)

    def _notice_silence(self, camera: Camera) -> Iterator[Reading]:
        if fault := self._monitor.record_silence(camera):
            yield self._history.readings.get(fault)
