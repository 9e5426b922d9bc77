"""The whole home as one zip file, made while it is in use."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path

from grow_narrator.host.errors import InputError
from grow_narrator.host.files import written_whole
from grow_narrator.tent.store.copies import HistoryCopy
from grow_narrator.tent.store.database import FRAMES_FOLDER, HISTORY_FILE
from grow_narrator.tent.watching.lock import REPORT_FILE

FORMAT = 1
MARKER = "grow-narrator-backup.json"
"""The file in the zip that marks it as a backup, and gives its format, date and number of readings."""
TRIES = 3
SET_ASIDE = "before-restore-*"
"""The pattern of the folders in which a restore keeps what the home held before."""
_OF_NO_LASTING_USE = (
    *("*.lock", "*.partial", REPORT_FILE, "servers", "serve.log", "narrations.sqlite*"),
    *(".building-*", ".restoring-*", SET_ASIDE),
)
_COPIED_APART = (f"{HISTORY_FILE}*", f"{FRAMES_FOLDER}/[0-9][0-9][0-9][0-9][0-9]")
"""The history and its frames, which are copied together so that they agree."""
_CHANGED_AS_A_SET = ("packs", "candidates", "retired", "examples")
"""Folders whose files must match one another, so the backup starts again if any changes while it is copied."""


def back_up(home: Path, target: Path) -> int:
    """Write the backup, readable by its owner alone, and return the number of readings in it."""
    if not ((home / HISTORY_FILE).exists() or any(_kept_files(home))):
        raise InputError(f"There is nothing to back up in {home}", "Check NARRATOR_HOME.")
    target = Path(os.path.realpath(target))
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}", "Make it, or mount its disk.")
    readings_before = _readings_in(target) if target.exists() else 0
    if readings_before is None:
        raise InputError(f"{target} exists, and is not a backup", "Choose another name.")
    try:
        with written_whole(target) as scratch:
            scratch.touch(mode=0o600)
            for _ in range(TRIES):
                with (
                    suppress(_ChangedMeanwhileError),
                    zipfile.ZipFile(scratch, "w", strict_timestamps=False) as archive,
                ):
                    readings = _fill(archive, home, target)
                    if readings < readings_before:  # Readings are never deleted, so this is another or a damaged home.
                        raise InputError(
                            f"{target} holds {readings_before:,} readings and {home} only {readings:,}, so it was kept",
                            "Check NARRATOR_HOME, or choose another name.",
                        )
                    made = datetime.now().astimezone().isoformat()
                    archive.writestr(MARKER, json.dumps({"format": FORMAT, "made": made, "readings": readings}))
                    return readings
            raise InputError("Packs or examples kept changing during the backup", "Try again when that has finished.")
    except OSError as error:
        raise InputError(
            f"The backup was not made: {error.strerror} ({error.filename or target})",
            "Check that path, and the free space.",
        ) from error


def holds_data(home: Path) -> bool:
    """Whether the home holds anything that would be missed, even a stray frame or a copy of an old history."""
    return any(_files_in(home, leave_out=_OF_NO_LASTING_USE))


class _ChangedMeanwhileError(Exception):
    pass


def _fill(archive: zipfile.ZipFile, home: Path, target: Path) -> int:
    before = _modification_times(home)
    with tempfile.TemporaryDirectory(dir=target.parent, suffix=".partial") as folder:
        copy = (
            HistoryCopy.of(home / HISTORY_FILE, Path(folder) / HISTORY_FILE) if (home / HISTORY_FILE).exists() else None
        )
        for name in _kept_files(home):
            if (home / name).is_symlink() and not (home / name).exists():
                raise InputError(
                    f"{home / name} is a link that leads nowhere, so the backup would not be whole",
                    "Mount its disk, or delete the link.",
                )
            if (home / name).is_file() and (home / name).resolve() != target:
                with suppress(FileNotFoundError):
                    archive.write(home / name, name)
        if _modification_times(home) != before:
            raise _ChangedMeanwhileError
        if not copy:
            return 0
        readings = _add_frames(archive, home, copy)
        archive.write(copy.path, HISTORY_FILE, zipfile.ZIP_DEFLATED, compresslevel=1)
    return readings


def _add_frames(archive: zipfile.ZipFile, home: Path, copy: HistoryCopy) -> int:
    """Add the frames that the copy names, and return its number of readings."""
    if not copy.version():
        return 0
    dropped_meanwhile = []
    for name in copy.frame_names():
        try:
            archive.write(home / FRAMES_FOLDER / name, f"{FRAMES_FOLDER}/{name}")
        except FileNotFoundError:
            dropped_meanwhile.append(name)
    copy.forget_frames(dropped_meanwhile)
    return copy.count_readings()


def _kept_files(home: Path) -> Iterator[str]:
    return _files_in(home, leave_out=_OF_NO_LASTING_USE + _COPIED_APART)


def _files_in(home: Path, leave_out: tuple[str, ...]) -> Iterator[str]:
    """Relative paths, less those that match a pattern. Links are followed unless they loop."""

    def is_kept(name: str) -> bool:
        return not any(fnmatch(name, pattern) for pattern in leave_out)

    def unless_gone(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    for folder, subfolders, files in os.walk(home, followlinks=True, onerror=unless_gone):
        inside = Path(folder).relative_to(home)
        way_here = {(home / step).resolve() for step in (inside, *inside.parents)}
        subfolders[:] = [
            name for name in subfolders if is_kept(str(inside / name)) and Path(folder, name).resolve() not in way_here
        ]
        yield from (str(inside / name) for name in files if is_kept(str(inside / name)))


def _modification_times(home: Path) -> set[tuple[Path, int]]:
    """Each path in the `_CHANGED_AS_A_SET` folders with its modification time, for noticing a change in them."""
    try:
        return {(path, path.lstat().st_mtime_ns) for name in _CHANGED_AS_A_SET for path in (home / name).rglob("*")}
    except FileNotFoundError as error:
        raise _ChangedMeanwhileError from error


def _readings_in(backup: Path) -> int | None:
    """The number of readings that a backup holds, or None if the file is not a backup."""
    with suppress(OSError, zipfile.BadZipFile, KeyError, TypeError, ValueError):
        if backup.is_file():
            with zipfile.ZipFile(backup) as archive:
                return int(json.loads(archive.read(MARKER))["readings"])
    return None
