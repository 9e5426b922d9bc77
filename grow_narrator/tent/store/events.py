"""News of each change, which every process that shares the history can follow."""

from grow_narrator.tent.records import Event
from grow_narrator.tent.store.database import Database


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def announce(
        self, kind: str, camera_id: int | None, reading_id: int | None = None, title: str | None = None
    ) -> None:
        self._database.insert("events", kind=kind, camera=camera_id, reading=reading_id, title=title)

    def after(self, event_id: int) -> list[Event]:
        return [
            Event(
                id=row["id"], kind=row["kind"], camera_id=row["camera"], reading_id=row["reading"], title=row["title"]
            )
            for row in self._database.all("SELECT * FROM events WHERE id > ? ORDER BY id", event_id)
        ]

    def latest_id(self) -> int:
        return int(self._database.one("SELECT coalesce(max(id), 0) FROM events")[0])
