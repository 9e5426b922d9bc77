"""Stored cameras, readings and events."""

import json
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from grow_narrator.narrator.tent.cameras import ARCHIVE, Camera, CameraSettings, CameraState, as_spelt
from grow_narrator.narrator.tent.database import Database
from grow_narrator.narrator.tent.records import Event, Prose, Reading
from grow_narrator.verdicts.catalogue import Catalogue
from grow_narrator.verdicts.host.errors import InputError, NotFoundError, did_you_mean
from grow_narrator.verdicts.verdict import Status, Verdict

MAX_CAMERAS = 256
LAST_ID = 2**63 - 1


def now() -> datetime:
    return datetime.now().astimezone()


class History:
    def __init__(self, database: Database, catalogue: Catalogue) -> None:
        self.database = database
        self.catalogue = catalogue

    def cameras(self) -> list[Camera]:
        return [_camera(row) for row in self.database.all("SELECT id, settings, state FROM cameras WHERE NOT removed")]

    def find_camera(self, name: str, *, removed_too: bool = False) -> Camera | None:
        key = as_spelt(name.encode(errors="replace").decode()).casefold()
        row = self.database.one(
            "SELECT id, settings, state FROM cameras WHERE key = ? AND removed <= ?", key, removed_too
        )
        return _camera(row) if row else None

    def camera(self, which: int | str, *, removed_too: bool = False) -> Camera:
        """By id or by name."""
        if isinstance(which, int):
            row = self.database.one("SELECT id, settings, state FROM cameras WHERE id = ? AND NOT removed", which)
            camera, hint = row and _camera(row), ""
        elif not (camera := self.find_camera(which, removed_too=removed_too)):
            hint = f"; {did_you_mean(which, [one.name for one in self.cameras()])}"
        if not camera:
            raise NotFoundError(f"There is no camera {which!r}{hint}", "Add it, or see `narrator camera list`.")
        return camera

    def add_camera(self, settings: CameraSettings) -> Camera:
        """A removed camera of the same name comes back with its history."""
        with self.database.transaction():
            if self.find_camera(settings.name):
                raise InputError(f"There is already a camera called {settings.name!r}", "Choose another name.")
            if self.database.one("SELECT count(*) FROM cameras WHERE NOT removed")[0] >= MAX_CAMERAS:
                raise InputError(f"The limit is {MAX_CAMERAS} cameras", "Remove one first.")
            self.database.all(
                "INSERT INTO cameras (key, settings, state) VALUES (?, ?, '{}') "
                "ON CONFLICT (key) DO UPDATE SET settings = excluded.settings, removed = 0",
                settings.name.casefold(),
                settings.model_dump_json(),
            )
            camera = self.camera(settings.name)
            self.announce("camera", camera.id)
        return camera

    def save_settings(self, camera: Camera) -> None:
        twin = self.find_camera(camera.name, removed_too=True)
        if twin and twin.id != camera.id:
            raise InputError(f"The history already has a camera called {camera.name!r}", "Choose another name.")
        settings = camera.settings.model_dump_json()
        self.database.all(
            "UPDATE cameras SET key = ?, settings = ? WHERE id = ?", camera.name.casefold(), settings, camera.id
        )
        self.announce("camera", camera.id)

    def remove_camera(self, camera: Camera) -> None:
        """Its history stays, and its address and password go."""
        blank = camera.settings.model_copy(update={"source": ARCHIVE, "headers": {}}).model_dump_json()
        self.database.all("UPDATE cameras SET removed = 1, settings = ? WHERE id = ?", blank, camera.id)
        self.announce("camera", camera.id)

    def removed_cameras(self) -> list[int]:
        return [row[0] for row in self.database.all("SELECT id FROM cameras WHERE removed")]

    def save_state(self, camera: Camera) -> None:
        self.database.all("UPDATE cameras SET state = ? WHERE id = ?", camera.state.model_dump_json(), camera.id)

    def next_id(self) -> int:
        return int(self.database.one("SELECT coalesce(max(id), 0) + 1 FROM readings")[0])

    def add_reading(self, camera_id: int | None, time: datetime, source: str, verdict: Verdict, **more: Any) -> int:
        reading_id = self.database.insert(
            "readings",
            camera=camera_id,
            time=time.isoformat(),
            taken=time.timestamp(),
            source=source.encode(errors="replace").decode(),
            status=verdict.status,
            verdict=json.dumps(verdict.to_json()),
            **more,
        )
        self.announce("reading", camera_id, reading_id)
        return reading_id

    def row(self, reading_id: int) -> sqlite3.Row:
        row: sqlite3.Row | None = self.database.one("SELECT * FROM readings WHERE id = ?", reading_id)
        if not row:
            raise NotFoundError(f"There is no reading {reading_id}", "See `narrator history`.")
        return row

    def reading(self, reading_id: int) -> Reading:
        return self.as_reading(self.row(reading_id))

    def with_identity(self, identity: str) -> Reading | None:
        row = self.database.one("SELECT * FROM readings WHERE identity = ?", identity)
        return self.as_reading(row) if row else None

    def rows(self, camera_id: int | None, limit: int, before: int | None = None) -> list[sqlite3.Row]:
        """One page, newest first. It costs the same however long the history is."""
        if camera_id is None:
            return self.database.all(
                "SELECT * FROM readings WHERE id < ? ORDER BY id DESC LIMIT ?", before or LAST_ID, limit
            )
        sql = "SELECT * FROM readings WHERE camera = ? AND id < ? ORDER BY id DESC LIMIT ?"
        return self.database.all(sql, camera_id, before or LAST_ID, limit)

    def page(self, camera_id: int | None = None, limit: int = 50, before: int | None = None) -> list[Reading]:
        return [self.as_reading(row) for row in self.rows(camera_id, limit, before)]

    def every_row(self, camera_id: int | None = None) -> Iterator[sqlite3.Row]:
        """Oldest first, a page at a time."""
        after = 0
        which = "" if camera_id is None else f"camera = {camera_id:d} AND"
        while rows := self.database.all(f"SELECT * FROM readings WHERE {which} id > ? ORDER BY id LIMIT 1000", after):
            yield from rows
            after = rows[-1]["id"]

    def recent_statuses(self, camera_id: int, count: int) -> list[Status]:
        rows = self.database.all(
            "SELECT status FROM readings WHERE camera = ? ORDER BY id DESC LIMIT ?", camera_id, count
        )
        return [row[0] for row in reversed(rows)]

    def set_narration(self, reading: Reading, prose: Prose) -> None:
        with self.database.transaction():
            stored = json.dumps(prose.to_json())
            self.database.all("UPDATE readings SET narration = ? WHERE id = ?", stored, reading.id)
            self.announce("narration", reading.camera_id, reading.id)

    def announce(
        self, kind: str, camera_id: int | None, reading_id: int | None = None, title: str | None = None
    ) -> None:
        self.database.insert("events", kind=kind, camera=camera_id, reading=reading_id, title=title)

    def events_after(self, event_id: int) -> list[Event]:
        return [
            Event(
                id=row["id"], kind=row["kind"], camera_id=row["camera"], reading_id=row["reading"], title=row["title"]
            )
            for row in self.database.all("SELECT * FROM events WHERE id > ? ORDER BY id", event_id)
        ]

    def last_event(self) -> int:
        return int(self.database.one("SELECT coalesce(max(id), 0) FROM events")[0])

    def as_reading(self, row: sqlite3.Row) -> Reading:
        verdict = self._stored_verdict(row["verdict"])
        return Reading.model_construct(
            id=row["id"],
            camera_id=row["camera"],
            time=datetime.fromisoformat(row["time"]),
            source=row["source"],
            verdict=verdict,
            summary=verdict.summary(self.catalogue),
            narration=Prose.model_validate_json(row["narration"]) if row["narration"] else None,
            has_frame=row["frame"] is not None,
            has_heat_map=row["heat"] is not None,
            usual_id=row["usual"],
            episode_id=row["episode"],
        )

    def _stored_verdict(self, stored: str) -> Verdict:
        """A condition may since have left the user's catalogue. The reading still opens, and still asks for a look."""
        fields = json.loads(stored)
        try:
            return Verdict.parse(fields, self.catalogue)
        except InputError:
            kept = {name: value for name, value in fields.items() if name not in ("conditions", "family", "relation")}
            return Verdict.parse(kept | {"status": "worth_your_eyes"}, self.catalogue)


def _camera(row: sqlite3.Row) -> Camera:
    return Camera(
        id=row["id"],
        settings=CameraSettings.model_validate_json(row["settings"]),
        state=CameraState.model_validate_json(row["state"]),
    )
