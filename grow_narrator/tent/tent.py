"""The tent as the command line and the server use it: cameras, their frames, and what they say."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grow_narrator.chat.screening.fixed_replies import UNWORDED
from grow_narrator.host.errors import HistoryError, InputError, UngroundedError
from grow_narrator.tent.cameras import POSTED, Camera, CameraSettings
from grow_narrator.tent.monitor import Monitor
from grow_narrator.tent.pictures import Pictures
from grow_narrator.tent.records import CameraStatus, Prose, Reading
from grow_narrator.tent.review import Reviews
from grow_narrator.tent.sources.frames import Frame, measure_frame
from grow_narrator.tent.sources.polling import Sources
from grow_narrator.tent.standing import status_of
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.frames import FrameStore
from grow_narrator.tent.store.readings import History, now
from grow_narrator.tent.walk_throughs import Walks
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.camera.gate import Note

if TYPE_CHECKING:
    from grow_narrator.app.narrator import Narrator

LONGEST_SNOOZE_HOURS = 14 * 24

log = logging.getLogger(__name__)


class Tent:
    """A camera is given by its id or its name."""

    def __init__(self, narrator: "Narrator") -> None:
        self.narrator = narrator
        database = Database(narrator.home / "history.sqlite")
        self.history = History(database, narrator.catalogue)
        self.frames = FrameStore(narrator.home / "frames", database, int(narrator.settings.frame_budget_mb * 1e6))
        self.monitor = Monitor(self.history, self.frames, self._channels)
        self.episodes = self.monitor.episodes
        self.alerts = self.monitor.alerts
        self.reviews = Reviews(self.history, self.monitor)
        self.sources = Sources(self)
        self._wording_failures: set[str] = set()

    @cached_property
    def pictures(self) -> Pictures:
        return Pictures(self.narrator, self.history, self.frames)

    @cached_property
    def walks(self) -> Walks:
        return Walks(self)

    def add_camera(self, name: str, source: str, **more: Any) -> Camera:
        return self.history.cameras.add(self._usable(CameraSettings.parse(name=name, source=source, **more)))

    def change_camera(self, which: int | str, **changes: Any) -> Camera:
        """A new turn or region is a new view, so the camera learns again."""
        with self.monitor.changing(self.history.cameras.get(which).id) as camera:
            old = camera.settings
            camera.settings = CameraSettings.parse(**dict(old) | changes)
            if camera.settings.source != old.source:
                camera.state.scanned_to, camera.state.failures = None, 0
            camera.settings = self._usable(camera.settings, check_source=camera.settings.source != old.source)
            self.history.cameras.save_settings(camera)
        if (old.rotation, old.region) != (camera.settings.rotation, camera.settings.region):
            self.note(camera.id, "moved")
        return camera

    def remove_camera(self, which: int | str) -> None:
        with self.history.database.transaction():
            camera = self.history.cameras.get(which)
            self.monitor.note(camera.id, "moved")  # If its name is used again, it may be for another view.
            self.history.cameras.remove(camera)

    def statuses(self) -> list[CameraStatus]:
        """What needs attention comes first."""
        return sorted(
            map(self._status, self.history.cameras.all()), key=lambda one: (one.attention, one.name.casefold())
        )

    def status(self, which: int | str) -> CameraStatus:
        return self._status(self.history.cameras.get(which))

    def confirm(self, which: int | str) -> CameraStatus:
        self.monitor.confirm(self.history.cameras.get(which).id)
        return self.status(which)

    def note(self, which: int | str, note: Note) -> CameraStatus:
        self.monitor.note(self.history.cameras.get(which).id, note)
        return self.status(which)

    def snooze(self, which: int | str, hours: float) -> CameraStatus:
        """Alerts are held back until it ends, and not dropped. Zero hours ends it now."""
        if not 0 <= hours <= LONGEST_SNOOZE_HOURS:
            raise InputError(f"A snooze lasts from 0 to {LONGEST_SNOOZE_HOURS} hours", "Choose a shorter one.")
        with self.monitor.changing(self.history.cameras.get(which).id) as camera:
            camera.state.snoozed = (time.time(), time.time() + hours * 3600) if hours else None
            self.history.events.announce("camera", camera.id)
        return self.status(which)

    def ingest(self, camera: Camera, frame: Frame) -> Reading:
        """Store a frame's verdict. A frame that is already stored gives its old reading."""
        identity = frame.identity(camera.id)
        if known := self.history.with_identity(identity):
            return known
        arguments = (
            camera.id,
            frame.time,
            frame.source,
            identity,
            measure_frame(frame, camera.settings, self.narrator.chain),
        )
        try:
            return self.history.reading(self.monitor.record_frame(*arguments))
        except HistoryError:
            if not self.frames.make_room():
                raise
            return self.history.reading(self.monitor.record_frame(*arguments))

    def check_now(self, which: int | str) -> CameraStatus:
        for reading in self.sources.poll(which):
            self.narrated(reading)
        return self.status(which)

    def post_verdict(self, verdict: Verdict, source: str, message_id: str | None = None) -> Reading:
        """From another classifier or device. One that names a camera joins that camera's history."""
        if verdict.time and not 1971 <= verdict.time.year < 3000:
            raise InputError(
                f"time: the year {verdict.time.year} cannot be right", "Set that device's clock, or leave it out."
            )
        with self.history.database.transaction():
            identity = self._posted_identity(verdict, message_id) if message_id else None
            if identity and (known := self.history.with_identity(identity)):
                return known
            if not verdict.camera:
                reading_id = self.history.add_reading(None, verdict.time or now(), source, verdict, identity=identity)
                return self.history.reading(reading_id)
            camera = self.history.cameras.find(verdict.camera) or self.add_camera(
                verdict.camera, POSTED, crop=verdict.crop
            )
            if camera.settings.kind != "posted":
                raise InputError(f"camera: {camera.name!r} is watched here, by its own gate", "Use another name.")
            return self.history.reading(self.monitor.record_verdict(camera.id, verdict, source, identity))

    def narrated(self, reading: Reading, abandoned: threading.Event | None = None) -> Reading:
        if reading.narration:
            return reading
        prose = self._prose(reading.verdict, abandoned=abandoned)
        try:
            if prose.text != UNWORDED:
                self.history.set_narration(reading, prose)
        except HistoryError as error:
            log.warning("A narration was not kept, but its verdict was. %s", error)
        return reading.model_copy(update={"narration": prose})

    def worded(self, reading: Reading) -> Reading:
        """With prose, but without waiting for the model."""
        if reading.narration:
            return reading
        return reading.model_copy(update={"narration": self._prose(reading.verdict, wait=False)})

    def crop_id(self, typed: str | None) -> str | None:
        """Any plant can be watched or walked through, so an unknown crop is kept. It may be a slip, so that is said."""
        crop = self.narrator.catalogue.crop_id(typed or "") or None
        if crop and crop not in {*self.narrator.catalogue.crops, *self.narrator.pack_folders}:
            log.warning('The crop %r is not in the catalogue, so it is taken as "your plant".', crop)
        return crop

    def _status(self, camera: Camera) -> CameraStatus:
        status = status_of(self.history, camera, time.time())
        if status.reading and status.reading.narration and status.reading.verdict == status.verdict:
            return status.model_copy(update={"narration": status.reading.narration.text})
        return status.model_copy(update={"narration": self._prose(status.verdict, wait=False).text})

    def _prose(self, verdict: Verdict, *, abandoned: threading.Event | None = None, wait: bool = True) -> Prose:
        """A verdict that cannot be worded must still reach the grower, and must hold up no other."""
        try:
            return Prose(**self.narrator.word(verdict, abandoned=abandoned, wait=wait).to_json())
        except UngroundedError as error:
            if error.cause not in self._wording_failures:
                self._wording_failures.add(error.cause)
                log.warning("%s", error)
            return Prose(text=UNWORDED, mode="plain", fallback=str(error))

    def _posted_identity(self, verdict: Verdict, message_id: str) -> str:
        """An id marks a second copy only if the content is equal, since a device may use one again."""
        identity = f"posted/{verdict.camera}/{message_id}"
        first = self.history.with_identity(identity)
        if not first:
            return identity
        if verdict.time:
            return identity if first.verdict.digest == verdict.digest else f"{identity}\n{verdict.digest}"
        # With no time, a relapse equals the first finding, so only the latest under this id can be repeated.
        latest = self.history.last_identity_from(f"{identity}\t") or identity
        known = self.history.with_identity(latest)
        is_a_copy = known and known.verdict.digest == verdict.digest
        return latest if is_a_copy else f"{identity}\t{self.history.next_id():020d}"

    def _usable(self, settings: CameraSettings, *, check_source: bool = True) -> CameraSettings:
        if check_source and settings.kind == "folder" and not Path(settings.source).is_dir():
            # With no scheme, an address reads as a path, and may hold a password.
            named = "" if {"@", "?"} & set(settings.source) else f" {settings.source}"
            raise InputError(
                f"There is no folder{named}", "Give a folder, an http:// or rtsp:// address, or /dev/videoN."
            )
        return settings.model_copy(update={"crop": self.crop_id(settings.crop)})

    def _channels(self, camera: Camera) -> Sequence[str]:
        """An archive's alerts are history, and page nobody."""
        return [] if camera.settings.kind == "archive" else ["log", *self.narrator.settings.channels]
