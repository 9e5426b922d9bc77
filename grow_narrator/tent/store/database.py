"""The history's SQLite file: its numbered migrations, and transactions that survive a kill or a power cut."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from grow_narrator.host.errors import HistoryError

HISTORY_FILE, FRAMES_FOLDER = "history.sqlite", "frames"
BUSY_SECONDS = 5
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))


def _locked() -> HistoryError:
    return HistoryError("The history is locked by another program", "Close it, and try again.")


def _empty_the_log(path: Path) -> None:
    """Move what SQLite's write-ahead log holds into the main file, so that a copy of that file alone is whole."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", timeout=0, uri=True)) as last:
        last.execute("PRAGMA wal_checkpoint(TRUNCATE)")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        self._one_writer = threading.RLock()
        # The threads' connections are dropped at exit without being closed, so SQLite would not empty the log itself.
        weakref.finalize(self, _empty_the_log, path.absolute())

    def all(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._translated():
            return self._connection().execute(sql, values).fetchall()

    def one(self, sql: str, *values: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.all(sql, *values)), None)

    def insert(self, table: str, **row: Any) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        with self._translated():
            return self._connection().execute(sql, tuple(row.values())).lastrowid or 0

    def damage(self) -> str | None:
        """What SQLite finds wrong with the file, if anything."""
        report: str = self.one("PRAGMA quick_check")[0]
        return None if report == "ok" else report

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """An atomic transaction that shuts out every other writer. A nested one joins the outer one."""
        with self._turn_to_write(), self._translated():
            connection = self._connection()
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                connection.commit()
            finally:
                connection.rollback()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """Queue this process's writers on a lock, since SQLite's own busy wait sleeps in long steps."""
        if not self._one_writer.acquire(timeout=BUSY_SECONDS):
            raise _locked()
        try:
            yield
        finally:
            self._one_writer.release()

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # The file holds the cameras' passwords, so it is made private. It is touched only if it is missing,
            # since opening and closing it again would drop this process's locks on it.
            with FileLock(f"{self.path}.lock"):
                if not self.path.exists():
                    self.path.touch(mode=0o600)
                connection = sqlite3.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
                connection.row_factory = sqlite3.Row
                connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON")
                self._migrate(connection)
            self._local.connection = connection
        own: sqlite3.Connection = self._local.connection
        return own

    def _migrate(self, connection: sqlite3.Connection) -> None:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS):
            raise HistoryError(f"{self.path} was written by a newer grow-narrator", "Upgrade this one.")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            connection.executescript(f"BEGIN IMMEDIATE; {script.read_text()}; PRAGMA user_version={number}; COMMIT")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            if "locked" in str(error):
                raise _locked() from error
            damaged = "malformed" in str(error) or "not a database" in str(error)
            raise HistoryError(
                f"Cannot use {self.path}: {error}",
                "Restore it from a backup, or move it aside." if damaged else "Free some space, or make it writable.",
            ) from error
        except OSError as error:
            raise HistoryError(
                f"Cannot write in {self.path.parent}: {error.strerror}", "Free some space, or make it writable."
            ) from error
