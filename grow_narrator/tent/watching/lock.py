"""How the processes of one home know which of them watches, that it is alive, and what trouble it has."""

import os
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from grow_narrator.host.errors import HistoryError
from grow_narrator.host.files import written_whole
from grow_narrator.tent.alerts.receivers import Receivers
from grow_narrator.tent.records import Record, Trouble

LOCK_FILE, REPORT_FILE = "watch.lock", "watching.json"
BEAT_SECONDS = 1
SILENT_AFTER_SECONDS = 10
WATCHING = "watching"
"""What a trouble is about when it concerns the watch itself, and not one channel."""
_OTHER_SETTINGS = (
    "The process that watches was started with other alert settings, so alerts may not go where you expect. Restart it."
)


class WatchReport(Record):
    channels: str = ""
    """The fingerprint of the watcher's alert settings."""
    troubles: tuple[Trouble, ...] = ()


class WatchLock:
    """The lock that the watching process holds, and the report file in which it tells the others of its troubles.

    The file's modification time is the heartbeat, so its content is rewritten only on a change, to spare memory cards.
    """

    def __init__(self, home: Path) -> None:
        self._lock = FileLock(home / LOCK_FILE, thread_local=False)
        self._file = home / REPORT_FILE
        self._written: WatchReport | None = None

    @property
    def is_ours(self) -> bool:
        return self._lock.is_locked

    def take(self) -> bool:
        """Take the lock, or return False if another process has it. The system frees it however that process ends."""
        try:
            return self.is_ours or bool(self._lock.acquire(timeout=0))
        except Timeout:
            return False
        except OSError as error:
            raise HistoryError(
                f"Cannot write in {self._file.parent}: {error.strerror}", "Free some space, or make it writable."
            ) from error

    def release(self) -> None:
        """Release the lock. The last report is kept for `doctor`, and backdated so that `is_alive` is false."""
        with suppress(OSError):
            os.utime(self._file, (0, 0))
        self._lock.release()

    def report(self, report: WatchReport) -> None:
        with suppress(OSError):  # If writing fails, the heartbeat stops, which other processes take as trouble.
            if report != self._written or not self._file.exists():
                with written_whole(self._file, shared_as="locked") as scratch:
                    scratch.write_text(report.model_dump_json(), encoding="utf-8")
                self._written = report
            os.utime(self._file)

    def is_alive(self) -> bool:
        try:
            return abs(time.time() - self._file.stat().st_mtime) < SILENT_AFTER_SECONDS
        except OSError:
            return False

    def troubles_reported(self, receivers: Receivers) -> list[Trouble]:
        """The watching process's troubles, plus one if its alert settings differ from this process's `receivers`."""
        report = self.last_report()
        if report.channels != receivers.fingerprint:
            return [*report.troubles, Trouble(about=WATCHING, message=_OTHER_SETTINGS)]
        return list(report.troubles)

    def troubles_with_watching(self, receivers: Receivers) -> list[str]:
        return [one.message for one in self.troubles_reported(receivers) if one.about == WATCHING]

    def last_report(self) -> WatchReport:
        try:
            return WatchReport.model_validate_json(self._file.read_bytes())
        except (OSError, ValidationError):
            return WatchReport()
