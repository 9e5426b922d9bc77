"""When a stored frame was taken: from EXIF, else its name and dated folders, else the file's date."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import ExifTags, Image

from grow_narrator.vision.decode import FORMATS

_DATE = r"(?<!\d)(20\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
_DATE_AND_TIME = re.compile(
    rf"{_DATE}(?:[-_ T./]{{0,3}}|[ _]at[ _])(\d\d)[-_.:h/]?(\d\d)(?:[-_.:m]?(\d\d)\d{{0,6}})?(?!\d)"
)
_DATE_ALONE = re.compile(rf"{_DATE}(?!\d)")
_UNIX = re.compile(r"(?<!\d)(1[3-9]\d{8}|2[01]\d{8})(?:\d{3})?(?!\d)")


def time_of(path: Path, root: Path) -> datetime:
    """When the frame was taken. It has no time zone unless the file states one, since cameras write local time."""
    from_file = datetime.fromtimestamp(path.stat().st_mtime)
    return _from_exif(path) or _from_name(path.relative_to(root).with_suffix(""), root, from_file) or from_file


def _from_exif(path: Path) -> datetime | None:
    # A file that cannot be read gets its error when it is decoded.
    with suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        with Image.open(path, formats=FORMATS) as image:
            exif = image.getexif()
            details = exif.get_ifd(ExifTags.IFD.Exif)
        stamp = str(details.get(ExifTags.Base.DateTimeOriginal) or exif.get(ExifTags.Base.DateTime)).strip("\0 ")
        zone = re.fullmatch(r"[+-]\d\d:\d\d", str(details.get(ExifTags.Base.OffsetTimeOriginal)))
        time = datetime.fromisoformat(stamp.replace(":", "-", 2) + (zone[0] if zone else ""))
        if time.year > 2000:  # An earlier year means that the camera's clock was never set.
            return time
    return None


def _from_name(path: Path, root: Path, from_file: datetime) -> datetime | None:
    # The root folder may be named after the grow's first day, so its date is used only for a file named by time alone.
    is_bare_time = re.fullmatch(r"\d\d([-_.]?\d\d){2}", path.as_posix())
    for text in (path.name, f"{root.name}/{path}" if is_bare_time else path.as_posix()):
        for match in reversed(list(_DATE_AND_TIME.finditer(text))):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            with suppress(ValueError):
                return datetime(year, month, day, hour, minute, second)
        if unix := _UNIX.search(path.name):
            return datetime.fromtimestamp(int(unix[1]))
    for match in reversed(list(_DATE_ALONE.finditer(path.as_posix()))):
        with suppress(ValueError):
            noon = datetime(int(match[1]), int(match[2]), int(match[3]), 12)
            return from_file if from_file.date() == noon.date() else noon
    return None
