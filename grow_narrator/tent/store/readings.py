"""The stored readings, and the way to the cameras and events beside them."""

import json
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, NotFoundError
from grow_narrator.tent.records import Prose, Reading
from grow_narrator.tent.store.cameras import CameraStore
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.events import Events
from grow_narrator.verdicts.verdict import Status, Verdict

LAST_ID = 2**63 - 1


def now() -> datetime:
    return datetime.now().astimezone()


class History:
    def __init__(self, database: Database, catalogue: Catalogue) -> None:
        self.database = database
        self.catalogue = catalogue
        self.events = Events(database)
        self.cameras = CameraStore(database, self.events)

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
        self.events.announce("reading", camera_id, reading_id)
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

    def last_identity_from(self, prefix: str) -> str | None:
        """Of the identities that are this prefix and then digits."""
        sql = "SELECT max(identity) FROM readings WHERE identity BETWEEN ? AND ?"
        identity: str | None = self.database.one(sql, prefix, f"{prefix}:")[0]
        return identity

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
            self.events.announce("narration", reading.camera_id, reading.id)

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
