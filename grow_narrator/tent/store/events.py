"""How other processes and devices follow the history: news of each change, and how far sharing has got."""

import json
from dataclasses import dataclass
from typing import Any

from grow_narrator.tent.records import Event
from grow_narrator.tent.store.database import Database


class EventStore:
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


@dataclass(frozen=True)
class UnsharedReading:
    id: int
    camera_id: int | None
    taken: float
    verdict: dict[str, Any]


class SharingStore:
    """Remembers the last reading that was published to a farm's broker."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def begin_after(self, reading_id: int) -> None:
        """Start sharing with the reading after this one, unless sharing has already begun."""
        self._database.all("INSERT OR IGNORE INTO cursors VALUES ('mqtt', ?)", reading_id)

    def next_batch(self) -> list[UnsharedReading]:
        rows = self._database.all(
            "SELECT id, camera, taken, verdict FROM readings "
            "WHERE id > (SELECT reading FROM cursors WHERE name = 'mqtt') ORDER BY id LIMIT 500"
        )
        return [UnsharedReading(row["id"], row["camera"], row["taken"], json.loads(row["verdict"])) for row in rows]

    def advance_to(self, reading_id: int) -> None:
        self._database.all("UPDATE cursors SET reading = ? WHERE name = 'mqtt'", reading_id)
