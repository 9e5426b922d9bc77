"""Restoring a backup. It is unpacked and checked before anything moves, and the home's old data is set aside."""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path

from grow_narrator.app.backup import FORMAT, MARKER, SET_ASIDE, holds_data
from grow_narrator.host.errors import HistoryError, InputError
from grow_narrator.tent.store.copies import HistoryCopy
from grow_narrator.tent.store.database import HISTORY_FILE, MIGRATIONS
from grow_narrator.tent.watching.lock import LOCK_FILE, WatchLock


def restore_home(backup: Path, home: Path, *, replace: bool = False) -> Path | None:
    """Return the folder that now holds what the home held before, if it held anything."""
    with _opened(backup) as archive:
        if (had_data := holds_data(home)) and not replace:
            raise InputError(f"{home} is not empty, so nothing was restored", "Add --replace to set it aside.")
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (needed := sum(one.file_size for one in archive.infolist())) > shutil.disk_usage(home).free:
            raise InputError(f"The backup needs {needed / 1e6:,.0f} MB, which {home} lacks", "Free some space.")
        lock = WatchLock(home)
        if not lock.take():
            raise InputError("`narrator serve`, `watch` or `tui` is using this home", "Stop it first.")
        try:
            with tempfile.TemporaryDirectory(dir=home, prefix=".restoring-") as scratch:
                _unpack(archive, Path(scratch))
                aside = home / SET_ASIDE.replace("*", f"{datetime.now():%Y%m%d-%H%M%S-%f}")
                _swap(Path(scratch), home, aside, spare=backup)
        finally:
            lock.release()
    if not had_data:
        shutil.rmtree(aside)
    return aside if had_data else None


@contextmanager
def _opened(backup: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(backup) as archive:
            if json.loads(archive.read(MARKER))["format"] > FORMAT:
                raise InputError(f"{backup} was made by a newer grow-narrator", "Upgrade this one.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, HistoryError, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{backup} is damaged, or is not a backup, so nothing was restored", "Give a file from `narrator backup`."
        ) from error
    except OSError as error:
        raise InputError(
            f"Cannot restore: {error.strerror} ({error.filename or backup})", "Check that path, and the free space."
        ) from error


def _unpack(archive: zipfile.ZipFile, folder: Path) -> None:
    """Extract the backup. zipfile itself checks each file's checksum, and keeps every path inside the folder."""
    for member in archive.infolist():
        if member.filename != MARKER and not member.is_dir():
            Path(archive.extract(member, folder)).chmod(0o600)
    if (folder / HISTORY_FILE).exists() and HistoryCopy(folder / HISTORY_FILE).version() > len(MIGRATIONS):
        raise InputError("This backup's history was written by a newer grow-narrator", "Upgrade this one.")
    os.sync()


def _swap(unpacked: Path, home: Path, aside: Path, spare: Path) -> None:
    """Move the home's contents to `aside`, except `spare`, and the unpacked files in. A failure undoes every move.

    The home folder itself is not renamed, since it may be a link or a mount point.
    """
    old = [
        path
        for path in home.iterdir()
        if path != unpacked and path.name != LOCK_FILE and not fnmatch(path.name, SET_ASIDE)
        if path.resolve() != spare.resolve()
    ]
    moves = [(path, aside / path.name) for path in old] + [(path, home / path.name) for path in unpacked.iterdir()]
    aside.mkdir(mode=0o700)
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        aside.rmdir()
        raise
