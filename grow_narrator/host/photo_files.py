"""Finding the photos in a folder."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".bmp", ".gif")
_HOUSEKEEPING = {"@eadir", "#recycle", "#snapshot", "$recycle.bin", "lost+found", "system volume information"}
"""Where network drives and memory cards keep thumbnails and deleted files."""
log = logging.getLogger(__name__)


def is_photo_name(name: str) -> bool:
    return name[0] != "." and name.lower().endswith(SUFFIXES)


def photo_entries(folder: Path, leave_out: tuple[Path, ...] = ()) -> Iterator[os.DirEntry[str]]:
    """Every photo under `folder`, in no order. Hidden files are skipped, such as the `._` copies that macOS adds."""
    waiting, visited = [str(folder)], set(map(os.path.realpath, leave_out))
    links: list[os.DirEntry[str]] = []
    while waiting:
        # A linked folder is read once, and a link back up the tree ends there.
        if (real := os.path.realpath(current := waiting.pop())) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(current) as entries:
                for entry in entries:
                    if (name := entry.name.lower())[0] == "." or name in _HOUSEKEEPING:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
                    elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112  (Path.is_dir can raise)
                        # Links are followed last, so that a folder is reached by its real path if it has one here.
                        waiting.insert(0, entry.path)
                    elif name.endswith(SUFFIXES) and entry.is_symlink():
                        links.append(entry)
                    elif name.endswith(SUFFIXES) and entry.is_file():
                        yield entry
        except (FileNotFoundError, NotADirectoryError):
            pass  # A camera may delete a folder during the scan.
        except OSError as error:
            log.warning("Photos in %r are left out: %s.", current, error.strerror)
    # A link to a photo that was found anyway, such as motionEye's lastsnap.jpg, would count that photo twice.
    for link in links:
        holder, name = os.path.split(os.path.realpath(link))
        if not (holder in visited and is_photo_name(name) and os.path.isfile(link)):  # noqa: PTH113
            yield link


def photos_under(folder: Path, leave_out: tuple[Path, ...] = ()) -> list[Path]:
    paths = (entry.path for entry in photo_entries(folder, leave_out))
    return list(map(Path, sorted(paths, key=lambda path: path.split(os.sep))))  # noqa: PTH206
