"""Copies of the history's file, for making and restoring backups."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from grow_narrator.host.errors import HistoryError
from grow_narrator.tent.store.database import BUSY_SECONDS


class HistoryCopy:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def of(cls, history: Path, path: Path) -> Self:
        """Copy the history to `path`. The copy is a snapshot of one moment, and making it blocks no writer."""
        try:
            with closing(sqlite3.connect(history, timeout=BUSY_SECONDS)) as source:
                source.execute("VACUUM INTO ?", (str(path),))
        except sqlite3.DatabaseError as error:
            raise HistoryError(
                f"Cannot copy {history}: {error}", "Free some space, or run `narrator doctor` if it is damaged."
            ) from error
        return cls(path)

    def version(self) -> int:
        """The copy's schema version, or 0 if it has no tables yet."""
        return int(self._run("PRAGMA user_version")[0][0])

    def frame_names(self) -> list[str]:
        return [name for (name,) in self._run("SELECT DISTINCT frame FROM readings WHERE frame NOT NULL")]

    def forget_frames(self, names: list[str]) -> None:
        sql = "UPDATE readings SET frame = NULL, frame_bytes = 0 WHERE frame IN (SELECT value FROM json_each(?))"
        self._run(sql, json.dumps(names))

    def count_readings(self) -> int:
        return int(self._run("SELECT count(*) FROM readings")[0][0])

    def _run(self, sql: str, *values: object) -> list[Any]:
        try:
            with closing(sqlite3.connect(self.path)) as connection, connection:
                return connection.execute(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise HistoryError(f"Cannot use the copy of the history: {error}", "Free some space.") from error
