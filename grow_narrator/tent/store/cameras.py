"""The stored cameras."""

import sqlite3

from grow_narrator.host.errors import InputError, NotFoundError, did_you_mean
from grow_narrator.tent.cameras import ARCHIVE, Camera, CameraSettings, normalised_name
from grow_narrator.tent.machine.state import CameraState
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.events import EventStore

MAX_CAMERAS = 256


class CameraStore:
    def __init__(self, database: Database, events: EventStore) -> None:
        self._database = database
        self._events = events

    def all(self) -> list[Camera]:
        return [_camera(row) for row in self._database.all("SELECT id, settings, state FROM cameras WHERE NOT removed")]

    def find(self, name: str, *, removed_too: bool = False) -> Camera | None:
        key = normalised_name(name.encode(errors="replace").decode()).casefold()
        row = self._database.one(
            "SELECT id, settings, state FROM cameras WHERE key = ? AND (? OR NOT removed)", key, removed_too
        )
        return _camera(row) if row else None

    def get(self, which: int | str, *, removed_too: bool = False) -> Camera:
        """The camera with this id or name."""
        if isinstance(which, int):
            row = self._database.one("SELECT id, settings, state FROM cameras WHERE id = ? AND NOT removed", which)
            camera, hint = row and _camera(row), ""
        elif not (camera := self.find(which, removed_too=removed_too)):
            hint = did_you_mean(which, [one.name for one in self.all()])
        if not camera:
            raise NotFoundError(f"There is no camera {which!r}{hint}", "Add it, or see `narrator camera list`.")
        return camera

    def add(self, settings: CameraSettings) -> Camera:
        """A removed camera of the same name comes back with its history."""
        with self._database.transaction():
            if self.find(settings.name):
                raise InputError(f"There is already a camera called {settings.name!r}", "Choose another name.")
            if self._database.one("SELECT count(*) FROM cameras WHERE NOT removed")[0] >= MAX_CAMERAS:
                raise InputError(f"The limit is {MAX_CAMERAS} cameras", "Remove one first.")
            self._database.all(
                "INSERT INTO cameras (key, settings, state) VALUES (?, ?, '{}') "
                "ON CONFLICT (key) DO UPDATE SET settings = excluded.settings, removed = 0",
                settings.name.casefold(),
                settings.model_dump_json(),
            )
            camera = self.get(settings.name)
            self._events.announce("camera", camera.id)
        return camera

    def save_settings(self, camera: Camera) -> None:
        twin = self.find(camera.name, removed_too=True)
        if twin and twin.id != camera.id:
            raise InputError(f"The history already has a camera called {camera.name!r}", "Choose another name.")
        settings = camera.settings.model_dump_json()
        self._database.all(
            "UPDATE cameras SET key = ?, settings = ? WHERE id = ?", camera.name.casefold(), settings, camera.id
        )
        self._events.announce("camera", camera.id)

    def remove(self, camera: Camera) -> None:
        """Mark the camera as removed. Its history is kept, and its address and headers are erased."""
        blank = camera.settings.model_copy(update={"source": ARCHIVE, "headers": {}}).model_dump_json()
        self._database.all("UPDATE cameras SET removed = 1, settings = ? WHERE id = ?", blank, camera.id)
        # Whatever takes its name next may send the same frames again, and must not be sent its alerts.
        self._database.all("UPDATE readings SET identity = NULL WHERE camera = ?", camera.id)
        self._database.all("DELETE FROM outbox WHERE alert IN (SELECT id FROM alerts WHERE camera = ?)", camera.id)
        self._events.announce("camera", camera.id)

    def removed(self) -> list[int]:
        return [row[0] for row in self._database.all("SELECT id FROM cameras WHERE removed")]

    def save_state(self, camera: Camera) -> None:
        self._database.all("UPDATE cameras SET state = ? WHERE id = ?", camera.state.model_dump_json(), camera.id)


def _camera(row: sqlite3.Row) -> Camera:
    return Camera(
        id=row["id"],
        settings=CameraSettings.model_validate_json(row["settings"]),
        state=CameraState.model_validate_json(row["state"]),
    )
