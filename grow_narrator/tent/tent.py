"""The tent as the command line and the server use it: cameras, their frames, and what they say."""

import logging
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from grow_narrator.host.errors import InputError
from grow_narrator.narrator.writer import Writer
from grow_narrator.tent.cameras import POSTED, Camera, CameraSettings
from grow_narrator.tent.grower import GrowerActs
from grow_narrator.tent.intake import Intake
from grow_narrator.tent.labels import SNOOZE_HOURS, SOURCES
from grow_narrator.tent.monitor import Monitor
from grow_narrator.tent.narrations import Narrations
from grow_narrator.tent.pictures import Pictures
from grow_narrator.tent.recorder import Recorder
from grow_narrator.tent.records import CameraStatus, CameraTrial, Reading, now
from grow_narrator.tent.review import Reviews
from grow_narrator.tent.status import status_of
from grow_narrator.tent.store.history import History
from grow_narrator.tent.walk_throughs import WalkThroughs
from grow_narrator.verdicts.steps import ChainStep, steps_of
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.camera.gate import Note
from grow_narrator.vision.photo.chain import PhotoChain

LONGEST_SNOOZE_HOURS = 14 * 24

log = logging.getLogger(__name__)


class Tent:
    """The cameras and their history. A method's `which` is a camera's id or its name."""

    def __init__(
        self,
        history: History,
        chain: Callable[[], PhotoChain],
        writer: Writer,
        known_crops: Collection[str],
        channels: Sequence[str],
    ) -> None:
        self.history = history
        recorder = Recorder(history, channels)
        self.monitor = Monitor(history, recorder)
        self.grower = GrowerActs(history, recorder)
        self.narrations = Narrations(history.readings, writer)
        self.reviews = Reviews(history, self.grower)
        self.intake = Intake(history, self.monitor, chain)
        self.pictures = Pictures(history, chain)
        self.walk_throughs = WalkThroughs(history, self.narrations, self._crop_id)
        self._known_crops = known_crops

    def add_camera(self, name: str, source: str, **more: Any) -> Camera:
        return self.history.cameras.add(self._usable(CameraSettings.parse(name=name, source=source, **more)))

    def try_and_add_camera(self, name: str, source: str, **more: Any) -> tuple[Camera, CameraTrial]:
        """A camera that gives no picture is still added, since it may only be switched off."""
        settings = self._usable(CameraSettings.parse(name=name, source=source, **more))
        # Once added it may be read at any moment, and many cameras serve only one reader at a time.
        trial = self.pictures.trial(settings)
        return self.history.cameras.add(settings), trial

    def change_camera(self, which: int | str, **changes: Any) -> Camera:
        """Change a camera's settings. A new rotation or region is a new view, so the baseline is learned again."""
        with self.history.editing_camera(self.history.cameras.get(which).id) as camera:
            old = camera.settings
            camera.settings = CameraSettings.parse(**dict(old) | changes)
            if camera.settings.source != old.source:
                camera.state.scanned_to, camera.state.failures = None, 0
            camera.settings = self._usable(camera.settings, check_source=camera.settings.source != old.source)
            self.history.cameras.save_settings(camera)
        if any(getattr(old, name) != getattr(camera.settings, name) for name in ("rotation", "region", "has_own_gate")):
            self.note(camera.id, "moved")
            self.history.notes.take_undoable(camera.id)  # The old baseline does not fit the new view.
        return camera

    def remove_camera(self, which: int | str) -> None:
        with self.history.editing_camera(self.history.cameras.get(which).id) as camera:
            self.grower.forget(camera)
            self.history.cameras.remove(camera)

    def statuses(self) -> list[CameraStatus]:
        """Every camera's status, with those that need attention first."""
        return sorted(
            map(self._status, self.history.cameras.all()), key=lambda one: (one.attention, one.name.casefold())
        )

    def status(self, which: int | str) -> CameraStatus:
        return self._status(self.history.cameras.get(which))

    def confirm(self, which: int | str, *, closes_episode: bool = False) -> CameraStatus:
        """Make the latest frames the baseline. An open episode stays open, unless `closes_episode` is given."""
        self.grower.confirm(self.history.cameras.get(which).id, closes_episode=closes_episode)
        return self.status(which)

    def note(self, which: int | str, note: Note, *, closes_episode: bool = False) -> CameraStatus:
        """With `closes_episode`, the note also ends as much of an open episode as it explains."""
        self.grower.note(self.history.cameras.get(which).id, note, closes_episode=closes_episode)
        return self.status(which)

    def undo_note(self, which: int | str, note: str | None = None) -> CameraStatus:
        """Take back the camera's latest note or confirmation. With `note`, it is refused if the latest is another."""
        self.grower.undo_note(self.history.cameras.get(which).id, note)
        return self.status(which)

    def snooze(self, which: int | str, hours: float = SNOOZE_HOURS) -> CameraStatus:
        """Hold the camera's alerts back, to be sent when the snooze ends. Zero hours ends a snooze now."""
        if not 0 <= hours <= LONGEST_SNOOZE_HOURS:
            raise InputError(f"A snooze lasts from 0 to {LONGEST_SNOOZE_HOURS} hours", "Choose a shorter one.")
        with self.history.editing_camera(self.history.cameras.get(which).id) as camera:
            camera.state.snoozed = (time.time(), time.time() + hours * 3600) if hours else None
            self.history.events.announce("camera", camera.id)
        return self.status(which)

    def check_now(self, which: int | str) -> CameraStatus:
        for reading in self.intake.poll(which):
            self.narrations.write_and_store(reading)
        return self.status(which)

    def post_verdict(self, verdict: Verdict, source: str, message_id: str | None = None) -> Reading:
        """Store a verdict from another classifier or device. One that names a camera joins that camera's history."""
        if verdict.time and not 1971 <= verdict.time.year < 3000:
            raise InputError(
                f"time: the year {verdict.time.year} cannot be right", "Set that device's clock, or leave it out."
            )
        with self.history.transaction():
            identity = self._posted_identity(verdict, message_id) if message_id else None
            if identity and (known := self.history.readings.with_identity(identity)):
                return known
            if not verdict.camera:
                reading_id = self.history.readings.add(None, verdict.time or now(), source, verdict, identity=identity)
                return self.history.readings.get(reading_id)
            camera = self.history.cameras.find(verdict.camera) or self.add_camera(
                verdict.camera, POSTED, crop=verdict.crop
            )
            if camera.settings.has_own_gate:
                raise InputError(f"camera: {camera.name!r} is watched here, by its own gate", "Use another name.")
            return self.history.readings.get(self.monitor.record_verdict(camera.id, verdict, source, identity))

    def steps(self, verdict: Verdict, camera_id: int | None) -> list[ChainStep]:
        """How a verdict came about, on this camera or on a photo."""
        camera = next((one for one in self.history.cameras.all() if one.id == camera_id), None)
        return steps_of(verdict, from_health_gate=camera.settings.has_own_gate if camera else camera_id is not None)

    def _crop_id(self, typed: str | None) -> str | None:
        """The id of a typed crop. An unknown one is kept, since any plant will do, with a warning in case of a typo."""
        crop = self.history.catalogue.crop_id(typed or "") or None
        if crop and crop not in self._known_crops:
            log.warning('The crop %r is not in the catalogue, so it is taken as "your plant".', crop)
        return crop

    def _status(self, camera: Camera) -> CameraStatus:
        status = status_of(self.history, camera, time.time())
        return status.model_copy(update={"narration": self.narrations.text_for(status)})

    def _posted_identity(self, verdict: Verdict, message_id: str) -> str:
        """The identity under which a posted verdict is stored, which a duplicate shares with its original.

        A device may reuse a message id, so a message is a duplicate only if its content is the same too.
        """
        identity = f"posted/{verdict.camera}/{message_id}"
        first = self.history.readings.with_identity(identity)
        if not first:
            return identity
        if verdict.time:
            return identity if first.verdict.digest == verdict.digest else f"{identity}\n{verdict.digest}"
        # With no time, a relapse looks like the first finding, so only the latest verdict under this id is compared.
        latest = self.history.readings.last_identity_from(f"{identity}\t") or identity
        known = self.history.readings.with_identity(latest)
        is_a_copy = known and known.verdict.digest == verdict.digest
        return latest if is_a_copy else f"{identity}\t{self.history.readings.next_id():020d}"

    def _usable(self, settings: CameraSettings, *, check_source: bool = True) -> CameraSettings:
        if check_source and settings.kind == "folder" and not Path(settings.source).is_dir():
            # An address with no scheme is taken for a path, and is not quoted if it may hold a password.
            named = "" if {"@", "?"} & set(settings.source) else f" {settings.source}"
            raise InputError(f"There is no folder{named}", f"Give {SOURCES}.")
        return settings.model_copy(update={"crop": self._crop_id(settings.crop)})
