"""Running an archive through the same code as a live camera. A run that was stopped carries on where it was."""

from datetime import date, datetime
from pathlib import Path

from grow_narrator.host.errors import InputError
from grow_narrator.host.photo_files import photos_under
from grow_narrator.tent.cameras import ARCHIVE
from grow_narrator.tent.records import Reading
from grow_narrator.tent.sources.folder import FrameFile, in_time_order, own_pictures
from grow_narrator.tent.sources.frames import decode_view
from grow_narrator.tent.tent import Tent

_ANOTHER_NAME = "Replay it under another --camera name."


class Replay:
    def __init__(self, tent: Tent, folder: Path, name: str, crop: str | None, healthy_until: date | None) -> None:
        self._tent = tent
        self._until = healthy_until
        self.files = in_time_order(photos_under(folder, own_pictures(tent.history.home)), folder)
        if not self.files:
            cause = "holds no photos" if folder.is_dir() else "is not a folder"
            raise InputError(f"{folder} {cause}", "Give a folder of JPEG, PNG, WebP or HEIC frames.")
        if healthy_until and healthy_until < (first := self.files[0].time.date()):
            raise InputError(f"The frames begin on {first}, after {healthy_until}", "Give a later --healthy-until.")
        with tent.history.transaction():
            self.camera = tent.history.cameras.find(name) or tent.add_camera(name, ARCHIVE, crop=crop)
        state = self.camera.state
        if self.camera.settings.kind != "archive":
            raise InputError(f"{self.camera.name} is a live camera", _ANOTHER_NAME)
        if healthy_until and state.replayed_until != str(healthy_until):
            last_taken = state.clock.last_taken
            is_past = last_taken and datetime.fromtimestamp(last_taken).date() > healthy_until
            if state.replayed_until or is_past:
                was = f"--healthy-until {state.replayed_until}" if state.replayed_until else "no --healthy-until"
                raise InputError(f"{self.camera.name} was already replayed with {was}", _ANOTHER_NAME)
        if crop:
            self.camera = tent.change_camera(self.camera.id, crop=crop)

    def read(self, file: FrameFile) -> Reading:
        if self._until and file.time.date() > self._until:
            self.confirm()
        frame, history = file.read(), self._tent.history
        is_older = frame.time.timestamp() < (self.camera.state.clock.last_taken or 0)
        if is_older and not history.readings.with_identity(frame.identity(self.camera.id)):
            # A damaged file was never stored, so decode it to report the damage instead.
            decode_view(frame, self.camera.settings)
            raise InputError(f"{file.path} is older than this camera's latest frame", _ANOTHER_NAME)
        return self._tent.intake.ingest(self.camera, frame)

    def confirm(self) -> None:
        """Confirm the baseline, once, as the grower would have at the end of the `healthy_until` day."""
        until, self._until = self._until, None
        if until and not self.camera.state.replayed_until:
            with self._tent.history.transaction():
                self._tent.grower.confirm(self.camera.id)
                with self._tent.history.editing_camera(self.camera.id) as camera:
                    camera.state.replayed_until = str(until)
