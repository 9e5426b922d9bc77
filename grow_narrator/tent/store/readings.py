"""The stored readings. Each is a verdict, with what is kept beside it. None is ever deleted."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NotRequired, TypedDict

import numpy as np

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, NotFoundError
from grow_narrator.host.vectors import Floats
from grow_narrator.tent.records import Reading, StoredNarration
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.events import EventStore
from grow_narrator.tent.store.frames import KeptPicture
from grow_narrator.verdicts.verdict import Status, Verdict
from grow_narrator.vision.camera.adjustments import Levels

_LAST_ID = 2**63 - 1


@dataclass(frozen=True)
class ReadingDetails:
    """What is stored with a reading, and not shown with it."""

    picture: KeptPicture | None
    heat_map: Floats | None
    """A square grid."""
    shadow: dict[str, float] | None
    """The untrusted classifier's likeliest classes, likeliest first."""
    about: int | None
    """The reading whose picture this one shares."""


class ExportedReading(TypedDict):
    """A reading exactly as it was stored, even if the catalogue has changed since."""

    id: int
    time: str
    source: str
    verdict: dict[str, Any]
    narration: dict[str, Any] | None
    episode: int | None
    shadow: NotRequired[dict[str, float] | None]


class ReadingStore:
    def __init__(self, database: Database, events: EventStore, catalogue: Catalogue) -> None:
        self._database = database
        self._events = events
        self._catalogue = catalogue

    def next_id(self) -> int:
        """Inside a transaction, this is the id that `add` gives next."""
        return int(self._database.one("SELECT coalesce(max(id), 0) + 1 FROM readings")[0])

    def add(
        self,
        camera_id: int | None,
        time: datetime,
        source: str,
        verdict: Verdict,
        *,
        identity: str | None = None,
        picture: KeptPicture | None = None,
        heat_map: Floats | None = None,
        shadow: dict[str, float] | None = None,
        usual_id: int | None = None,
        levels: Levels | None = None,
        evidence: Floats | None = None,
        about: int | None = None,
    ) -> int:
        """No two readings share an `identity`. `levels` and `evidence` are what a review later learns from."""
        reading_id = self._database.insert(
            "readings",
            camera=camera_id,
            time=time.isoformat(),
            taken=time.timestamp(),
            source=source.encode(errors="replace").decode(),
            status=verdict.status,
            verdict=json.dumps(verdict.to_json()),
            identity=identity,
            frame=picture.name if picture else None,
            frame_bytes=picture.size if picture else 0,
            heat=_as_blob(heat_map),
            shadow=None if shadow is None else json.dumps(shadow),
            usual=usual_id,
            levels=json.dumps({kind: round(level, 2) for kind, level in levels.items()}) if levels else None,
            evidence=_as_blob(evidence),
            about=about,
        )
        self._events.announce("reading", camera_id, reading_id)
        return reading_id

    def set_narration(self, reading: Reading, narration: StoredNarration) -> None:
        with self._database.transaction():
            stored = json.dumps(narration.to_json())
            self._database.all("UPDATE readings SET narration = ? WHERE id = ?", stored, reading.id)
            self._events.announce("narration", reading.camera_id, reading.id)

    def unlabel(self, reading_ids: Sequence[int]) -> None:
        """Let the disk budget drop these frames again, except any that a review or an example still labels."""
        self._database.all(
            "UPDATE readings SET labelled = 0 WHERE id IN (SELECT value FROM json_each(?)) "
            "AND id NOT IN (SELECT reading FROM examples) "
            "AND NOT EXISTS (SELECT 1 FROM reviews WHERE episode = readings.episode AND through >= readings.id)",
            json.dumps(list(reading_ids)),
        )

    def get(self, reading_id: int) -> Reading:
        return self._reading(self._row(reading_id))

    def details(self, reading_id: int) -> ReadingDetails:
        row, heat_map = self._row(reading_id), None
        if row["heat"]:
            cells = floats_from(row["heat"])
            heat_map = cells.reshape(round(len(cells) ** 0.5), -1)
        picture = KeptPicture(row["frame"]) if row["frame"] else None
        return ReadingDetails(picture, heat_map, json.loads(row["shadow"] or "null"), row["about"])

    def with_identity(self, identity: str) -> Reading | None:
        row = self._database.one("SELECT * FROM readings WHERE identity = ?", identity)
        return self._reading(row) if row else None

    def last_identity_from(self, prefix: str) -> str | None:
        """The greatest identity that is this prefix followed by digits."""
        sql = "SELECT max(identity) FROM readings WHERE identity BETWEEN ? AND ?"
        identity: str | None = self._database.one(sql, prefix, f"{prefix}:")[0]
        return identity

    def page(self, camera_id: int | None = None, limit: int = 50, before: int | None = None) -> list[Reading]:
        """Newest first. It costs the same however long the history is."""
        return [self._reading(row) for row in self._newest_rows(camera_id, limit, before)]

    def recent_statuses(self, camera_id: int, count: int) -> list[Status]:
        """Oldest first."""
        rows = self._database.all(
            "SELECT status FROM readings WHERE camera = ? ORDER BY id DESC LIMIT ?", camera_id, count
        )
        return [row[0] for row in reversed(rows)]

    def find(
        self, camera_id: int, statuses: Sequence[Status], start: float, end: float, *, latest: bool
    ) -> Reading | None:
        """The camera's latest or earliest reading with one of these statuses, between two Unix times."""
        row = self._database.one(
            f"SELECT * FROM readings WHERE camera = ? AND status IN ({', '.join('?' * len(statuses))}) "
            f"AND taken >= ? AND taken < ? ORDER BY taken {'DESC' if latest else 'ASC'} LIMIT 1",
            camera_id,
            *statuses,
            start,
            end,
        )
        return self._reading(row) if row else None

    def export(
        self, camera_id: int | None = None, limit: int | None = None, *, with_shadow: bool = False
    ) -> Iterator[ExportedReading]:
        """Oldest first: the latest `limit`, or else all of them."""
        for row in reversed(self._newest_rows(camera_id, limit)) if limit else self._every_row(camera_id):
            line = ExportedReading(
                id=row["id"],
                time=row["time"],
                source=row["source"],
                verdict=json.loads(row["verdict"]),
                narration=json.loads(row["narration"] or "null"),
                episode=row["episode"],
            )
            if with_shadow:
                line["shadow"] = json.loads(row["shadow"] or "null")
            yield line

    def _row(self, reading_id: int) -> sqlite3.Row:
        row: sqlite3.Row | None = self._database.one("SELECT * FROM readings WHERE id = ?", reading_id)
        if not row:
            raise NotFoundError(f"There is no reading {reading_id}", "See `narrator history`.")
        return row

    def _newest_rows(self, camera_id: int | None, limit: int, before: int | None = None) -> list[sqlite3.Row]:
        sql = f"SELECT * FROM readings WHERE {_of_camera(camera_id)} id < ? ORDER BY id DESC LIMIT ?"
        return self._database.all(sql, before or _LAST_ID, limit)

    def _every_row(self, camera_id: int | None) -> Iterator[sqlite3.Row]:
        """Read a page at a time, so that a long history takes little memory."""
        after, sql = 0, f"SELECT * FROM readings WHERE {_of_camera(camera_id)} id > ? ORDER BY id LIMIT 1000"
        while rows := self._database.all(sql, after):
            yield from rows
            after = rows[-1]["id"]

    def _reading(self, row: sqlite3.Row) -> Reading:
        verdict = self._verdict(row["verdict"])
        return Reading.model_construct(
            id=row["id"],
            camera_id=row["camera"],
            time=datetime.fromisoformat(row["time"]),
            source=row["source"],
            verdict=verdict,
            summary=verdict.summary(self._catalogue),
            narration=StoredNarration.model_validate_json(row["narration"]) if row["narration"] else None,
            has_frame=row["frame"] is not None,
            has_heat_map=row["heat"] is not None,
            usual_id=row["usual"],
            episode_id=row["episode"],
        )

    def _verdict(self, stored: str) -> Verdict:
        """Parse a stored verdict. One whose condition has since left the catalogue becomes `worth_your_eyes`."""
        fields = json.loads(stored)
        try:
            return Verdict.parse(fields, self._catalogue)
        except InputError:
            kept = {name: value for name, value in fields.items() if name not in ("conditions", "family", "relation")}
            return Verdict.parse(kept | {"status": "worth_your_eyes"}, self._catalogue)


def floats_from(blob: bytes) -> Floats:
    return np.frombuffer(blob, "<f2").astype(np.float32)


def _as_blob(numbers: Floats | None) -> bytes | None:
    return None if numbers is None else numbers.astype("<f2").tobytes()


def _of_camera(camera_id: int | None) -> str:
    return "" if camera_id is None else f"camera = {camera_id:d} AND"
