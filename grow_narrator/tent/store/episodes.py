"""Episodes: a problem from its first frame to its last. Every change here is part of a reading's own transaction."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from grow_narrator.host.errors import NotFoundError
from grow_narrator.tent.labels import NOTICES
from grow_narrator.tent.records import Episode
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.readings import ReadingStore

Kind = Literal["plant", "fault"]

_EPISODES = (
    "SELECT episodes.*, cameras.settings, (SELECT count(*) FROM readings WHERE episode = episodes.id) AS frames, "
    "(SELECT answer FROM reviews WHERE episode = episodes.id ORDER BY id DESC) AS answer "
    "FROM episodes JOIN cameras ON cameras.id = episodes.camera"
)


class EpisodeStore:
    def __init__(self, database: Database, readings: ReadingStore) -> None:
        self._database = database
        self._readings = readings

    def open_id(self, camera_id: int, kind: Kind) -> int | None:
        row = self._open(camera_id, kind)
        return row["id"] if row else None

    def follow(
        self,
        camera_id: int,
        kind: Kind,
        problems: Sequence[str],
        time: datetime,
        reading_id: int | None = None,
        strength: float = 0,
    ) -> None:
        """Open, widen or close the camera's episode to match `problems`. `reading_id` is a reading that shows them."""
        row = self._open(camera_id, kind)
        if not problems:
            if row:
                self._database.all("UPDATE episodes SET closed = ? WHERE id = ?", time.isoformat(), row["id"])
            return
        if row:
            episode_id, known = row["id"], json.loads(row["problems"])
            if new := [problem for problem in problems if problem not in known]:
                self._database.all("UPDATE episodes SET problems = ? WHERE id = ?", json.dumps(known + new), episode_id)
            if reading_id and strength > row["peak"]:
                sql = "UPDATE episodes SET peak = ?, peak_reading = ? WHERE id = ?"
                self._database.all(sql, strength, reading_id, episode_id)
        elif reading_id:
            episode_id = self._database.insert(
                "episodes",
                camera=camera_id,
                kind=kind,
                problems=json.dumps(list(problems)),
                opened=time.isoformat(),
                peak=strength,
                peak_reading=reading_id,
            )
        else:
            return
        self._database.all("UPDATE readings SET episode = ? WHERE id = ?", episode_id, reading_id)

    def reading_ids(self, episode_id: int) -> list[int]:
        return [row[0] for row in self._database.all("SELECT id FROM readings WHERE episode = ?", episode_id)]

    def reopen(self, episode_id: int) -> None:
        self._database.all("UPDATE episodes SET closed = NULL WHERE id = ?", episode_id)

    def get(self, episode_id: int) -> Episode:
        row = self._database.one(f"{_EPISODES} WHERE episodes.id = ?", episode_id)
        if not row:
            raise NotFoundError(f"There is no episode {episode_id}", "See `narrator history --episodes`.")
        return self._episode(row)

    def latest(self, camera_id: int | None = None, limit: int | None = 50) -> list[Episode]:
        """Newest first."""
        sql = f"{_EPISODES} WHERE camera = coalesce(?, camera) ORDER BY episodes.id DESC LIMIT ?"
        return [self._episode(row) for row in self._database.all(sql, camera_id, limit or -1)]

    def _open(self, camera_id: int, kind: Kind) -> sqlite3.Row | None:
        sql = "SELECT * FROM episodes WHERE camera = ? AND kind = ? AND closed IS NULL"
        row: sqlite3.Row | None = self._database.one(sql, camera_id, kind)
        return row

    def _episode(self, row: sqlite3.Row) -> Episode:
        peak, notice = self._readings.get(row["peak_reading"]), NOTICES.get(json.loads(row["problems"])[0])
        return Episode(
            id=row["id"],
            camera_id=row["camera"],
            camera=json.loads(row["settings"])["name"],
            kind=row["kind"],
            summary=f"Camera fault · {notice.title}" if notice else peak.summary,
            opened=row["opened"],
            closed=row["closed"],
            frames=row["frames"],
            reading_id=peak.id,
            usual_id=peak.usual_id,
            answer=row["answer"],
        )
