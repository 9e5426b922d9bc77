"""Frames from a folder: all of an archive, or what is new in one that a camera writes to."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from grow_narrator.host.errors import CameraError, PhotoError
from grow_narrator.host.photo_files import photo_entries
from grow_narrator.tent.machine.state import CameraState
from grow_narrator.tent.sources.frame_times import FrameTimes
from grow_narrator.tent.sources.frames import MAX_FRAME_BYTES, Frame

SETTLE_SECONDS = 1.0
BACKLOG_HOURS = 72
"""On a folder's first scan, only frames within this many hours of the newest are read."""


@dataclass(frozen=True)
class FrameFile:
    path: Path
    time: datetime
    arrived: float | None = None

    def read(self) -> Frame:
        try:
            if self.path.stat().st_size > MAX_FRAME_BYTES:
                raise PhotoError(f"{self.path} is over the limit of {MAX_FRAME_BYTES // 10**6} MB", "Save it smaller.")
            return Frame(self.path.read_bytes(), self.time, str(self.path), self.arrived)
        except OSError as error:
            raise PhotoError(f"Cannot read {self.path}: {error.strerror}", "Check the path.") from error


@dataclass(frozen=True)
class Scan:
    files: list[FrameFile]
    scanned_to: float
    unsettled: bool
    """True if any file is still being written."""


def in_time_order(paths: list[Path], folder: Path) -> list[FrameFile]:
    files, times = [], FrameTimes(folder)
    for path in paths:
        with suppress(OSError):  # A camera may delete a file during the scan.
            files.append(FrameFile(path, times.of(path)))
    return sorted(files, key=lambda file: (file.time.timestamp(), file.path))


def own_pictures(home: Path) -> tuple[Path, ...]:
    """The home's own picture folders, to skip: a camera whose folder holds the home would re-read them for ever."""
    return home / "frames", home / "examples"


def scan(folder: Path, state: CameraState, home: Path) -> Scan:
    """The files that are new since the last scan. A half-written one comes up again when it is next written to."""
    if not folder.is_dir():
        raise CameraError(f"The folder {folder} is missing", "Check that it is mounted.")
    started, changed = time.time(), {}
    for entry in photo_entries(folder, own_pictures(home)):
        with suppress(OSError):
            changed[entry.path] = entry.stat().st_ctime  # Copying can keep an old mtime, but not an old ctime.
    # After the clock is set back, everything looks old, so the cursor starts again. Known frames are skipped anyway.
    cursor = state.scanned_to if state.scanned_to is not None and state.scanned_to <= started else None
    unsettled = {path for path, at in changed.items() if abs(started - at) < SETTLE_SECONDS}
    new = [Path(path) for path, at in changed.items() if path not in unsettled and at > (cursor or 0)]
    files = [replace(file, arrived=min(changed[str(file.path)], started)) for file in in_time_order(new, folder)]
    if files and cursor is None:
        newest = max(min(file.time.timestamp(), file.arrived or started) for file in files)
        files = [file for file in files if newest - file.time.timestamp() <= BACKLOG_HOURS * 3600]
    # Old files that were only touched or copied in may be thousands. One is read, in case the camera's clock is wrong.
    last_taken = state.clock.last_taken or 0
    old = [file for file in files if file.time.timestamp() < last_taken and not _is_fresh(file, cursor or started)]
    skipped = {file.path for file in old[:-1]}
    return Scan([file for file in files if file.path not in skipped], started - SETTLE_SECONDS, bool(unsettled))


def _is_fresh(file: FrameFile, cursor: float) -> bool:
    with suppress(OSError):
        return file.path.stat().st_mtime >= cursor - 60
    return False
