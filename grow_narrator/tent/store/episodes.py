"""Episodes: a problem from its first frame to its last. Every change here is part of a reading's own transaction."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from grow_narrator.host.errors import NotFoundError
from grow_narrator.tent.records import AlertKind, Episode
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.readings import ReadingStore

Kind = Literal["plant", "fault"]

_EPISODES = (
    "SELECT episodes.*, cameras.settings, (SELECT count(*) FROM readings WHERE episode = episodes.id) AS frames, "
    "(SELECT answer FROM reviews WHERE episode = episodes.id ORDER BY id DESC) AS answer "
    "FROM episodes JOIN cameras ON cameras.id = episodes.camera"
)


@dataclass(frozen=True)
class OpenEpisode:
    id: int
    problems: list[str]
    """The changes, conditions or faults that have raised an alert so far."""
    peak_reading_id: int


class EpisodeStore:
    def __init__(self, database: Database, readings: ReadingStore) -> None:
        self._database = database
        self._readings = readings

    def find_open(self, camera_id: int, kind: Kind) -> OpenEpisode | None:
        sql = "SELECT * FROM episodes WHERE camera = ? AND kind = ? AND closed IS NULL"
        row = self._database.one(sql, camera_id, kind)
        return OpenEpisode(row["id"], json.loads(row["problems"]), row["peak_reading"]) if row else None

    def follow(
        self, camera_id: int, kind: Kind, problems: Sequence[str], reading_id: int, time: datetime, strength: float = 0
    ) -> AlertKind | None:
        """Open, widen or close the camera's episode to match `problems`, and say which alert that calls for."""
        current = self.find_open(camera_id, kind)
        if not problems:
            self.close(camera_id, kind, time)
            if not current:
                return None
            return "cleared" if kind == "plant" else "fault_cleared"
        alert: AlertKind | None = None
        if not current:
            episode_id = self._database.insert(
                "episodes",
                camera=camera_id,
                kind=kind,
                problems=json.dumps(list(problems)),
                opened=time.isoformat(),
                peak=strength,
                peak_reading=reading_id,
            )
            alert = "opened" if kind == "plant" else "fault"
        else:
            episode_id, known = current.id, current.problems
            if kind == "plant" and (new := [problem for problem in problems if problem not in known]):
                self._database.all("UPDATE episodes SET problems = ? WHERE id = ?", json.dumps(known + new), episode_id)
                alert = "widened"
            sql = "UPDATE episodes SET peak = ?, peak_reading = ? WHERE id = ? AND peak < ?"
            self._database.all(sql, strength, reading_id, episode_id, strength)
        self._database.all("UPDATE readings SET episode = ? WHERE id = ?", episode_id, reading_id)
        return alert

    def close(self, camera_id: int, kind: Kind, time: datetime) -> None:
        sql = "UPDATE episodes SET closed = ? WHERE camera = ? AND kind = ? AND closed IS NULL"
        self._database.all(sql, time.isoformat(), camera_id, kind)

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

    def _episode(self, row: sqlite3.Row) -> Episode:
        peak = self._readings.get(row["peak_reading"])
        return Episode(
            id=row["id"],
            camera_id=row["camera"],
            camera=json.loads(row["settings"])["name"],
            kind=row["kind"],
            summary=peak.summary,
            opened=row["opened"],
            closed=row["closed"],
            frames=row["frames"],
            reading_id=peak.id,
            usual_id=peak.usual_id,
            answer=row["answer"],
        )
