"""What the grower has told each camera, and what it takes to undo the latest of it."""

import json

from pydantic import BaseModel

from grow_narrator.tent.machine.events import Memory
from grow_narrator.tent.records import now
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.events import EventStore
from grow_narrator.vision.camera.gate import HealthGate


class BeforeNote(BaseModel):
    note: str
    hour: float
    gate: HealthGate
    episode_id: int | None
    memory: Memory = Memory()


class NoteStore:
    def __init__(self, database: Database, events: EventStore) -> None:
        self._database = database
        self._events = events

    def add(self, camera_id: int, note: str) -> None:
        self._database.insert("notes", camera=camera_id, time=now().isoformat(), note=note)
        self._events.announce("camera", camera_id)

    def keep_undoable(self, camera_id: int, before: BeforeNote) -> None:
        looks = json.dumps(list(before.gate.remembered()))
        sql = "INSERT OR REPLACE INTO last_notes VALUES (?, ?, ?)"
        self._database.all(sql, camera_id, before.model_dump_json(by_alias=True), looks)

    def undoable(self, camera_id: int, since_hour: float) -> str | None:
        """The name of the camera's latest note, if it is from this hour on and can still be taken."""
        sql = (
            "SELECT json_extract(before, '$.note') FROM last_notes "
            "WHERE camera = ? AND json_extract(before, '$.hour') >= ?"
        )
        row = self._database.one(sql, camera_id, since_hour)
        return row[0] if row else None

    def take_undoable(self, camera_id: int) -> BeforeNote | None:
        """It can be taken only once."""
        row = self._database.one("SELECT before FROM last_notes WHERE camera = ?", camera_id)
        self._database.all("DELETE FROM last_notes WHERE camera = ?", camera_id)
        return BeforeNote.model_validate_json(row[0]) if row else None
