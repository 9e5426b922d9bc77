"""The cache of finished narrations. It only saves time, so any failure counts as a miss."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path

KEPT_ROWS = 20_000

log = logging.getLogger(__name__)


class NarrationCache:
    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, key: str) -> str | None:
        if not self._path.exists():
            return None
        try:
            with closing(sqlite3.connect(self._path, timeout=1)) as database:
                row = database.execute("SELECT body FROM narrations WHERE key = ?", (key,)).fetchone()
        except sqlite3.Error as error:
            log.debug("Cannot read %s: %s", self._path, error)
            return None
        return str(row[0]) if row else None

    def put(self, key: str, body: str) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=1)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS narrations (key TEXT PRIMARY KEY, body TEXT NOT NULL)")
                newest = database.execute("INSERT OR REPLACE INTO narrations VALUES (?, ?)", (key, body)).lastrowid
                database.execute("DELETE FROM narrations WHERE rowid <= ? - ?", (newest, KEPT_ROWS))
        except (sqlite3.Error, OSError) as error:
            log.warning("Narrations are not being kept in %s: %s. Free some space, or delete it.", self._path, error)
