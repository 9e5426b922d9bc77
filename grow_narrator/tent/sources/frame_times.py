"""When a stored frame was taken: from EXIF, else its name and dated folders, else the file's date."""

import os
import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path

from PIL import ExifTags, Image

from grow_narrator.host.photo_files import is_photo_name
from grow_narrator.vision.decode import FORMATS

_DATE = r"(?<!\d)(?P<year>20\d\d)[-_./]?(?P<month>\d\d|(?<=-)\d(?=-))[-_./]?(?P<day>\d\d|(?<=-)\d(?!\d))"
_TIME = (
    r"(?P<hour>\d\d|\d(?=[-_.:h]))[-_.:h/]?(?P<minute>\d\d)(?:[-_.:m/]?(?P<second>\d\d)(?:[.,]\d{1,6}|\d{0,6}))?(?!\d|x\d)"
    r"(?:[\s_-]?(?P<half>[AaPp])\.?[Mm](?![A-Za-z]))?"
    # After a hyphen, four digits may be a counter, so only the offsets of the Americas and the Pacific count.
    r"(?P<zone>Z(?![A-Za-z])|\+\d\d(?:[:_-]?\d\d)?(?!\d)|-\d\d:\d\d|-(?:0[2-9]|1[01])[03]0$)?"
)
_DATE_AND_TIME = re.compile(rf"{_DATE}(?:[-_ T./]{{0,3}}|[ _]at[ _]){_TIME}")
_DATE_ALONE = re.compile(rf"{_DATE}(?!\d)")
_DATE_AND_FOUR_DIGITS = re.compile(rf".*{_DATE}[-_ ]\d{{4}}")
_TIME_ALONE = re.compile(r"\d\d?([-_.]?\d\d){2}(\s?[AaPp][Mm])?")
_UNIX = re.compile(r"(?<!\d)(1[3-9]\d{8}|2[01]\d{8})(?:\d{3})?(?!\d)")
_PART_OF_A_TIME = re.compile(rf".*{_DATE}.*|20\d\d(?:[-_.]?\d\d)?|\d\d(?:[-_.]?\d\d)?")
_COUNTER = re.compile(r"(?<=\D)\d{3,}$")
_MYCODO_SERIES = re.compile(r"Timelapse-\d+-.*-img-\d+")
SERIES_FROM = 3
"""When this many files share one time and differ only by a counter, that time is when the series began."""


class FrameTimes:
    """Reads the times of files under `root`. What a name means can depend on the names beside it."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names_in = cache(_picture_names)
        self._series_in = cache(lambda folder: Counter(_COUNTER.sub("", name) for name in self._names_in(folder)))
        self._numbers_in = cache(
            lambda folder: Counter(unix[0] for name in self._names_in(folder) for unix in _UNIX.finditer(name))
        )
        self._is_numbered = cache(lambda folder: _are_counters(self._names_in(folder)))
        self._names_repeat = cache(lambda folder: all(name.startswith(folder.name) for name in self._names_in(folder)))

    def of(self, path: Path) -> datetime:
        """It has no time zone unless the file states one, since cameras write local time."""
        from_file = datetime.fromtimestamp(path.stat().st_mtime)
        return _from_exif(path) or self._from_name(path, from_file) or from_file

    def _from_name(self, path: Path, from_file: datetime) -> datetime | None:
        name = path.stem
        is_counted = _DATE_AND_FOUR_DIGITS.fullmatch(name) and self._is_numbered(path.parent)
        if not is_counted and (stated := _date_and_time_in(name)):
            return None if self._is_in_a_series(path) else stated
        for unix in _UNIX.finditer(name):
            # A number that several files share is a serial number, or else when their series began.
            if self._numbers_in(path.parent)[unix[0]] < SERIES_FROM:
                return datetime.fromtimestamp(int(unix[1]))
        folders = path.parent.relative_to(self._root).parts
        if not (is_counted or (name.isdecimal() and self._is_numbered(path.parent))):
            spelt_out = "/".join([*self._time_folders(path, folders), name])
            if stated := _date_and_time_in(spelt_out):
                return stated
        return _on_the_day_in("/".join([*folders, name]), from_file)

    def _is_in_a_series(self, path: Path) -> bool:
        if _MYCODO_SERIES.fullmatch(path.stem):
            return True
        before_counter = _COUNTER.sub("", path.stem)
        has_counter = before_counter != path.stem and _date_and_time_in(before_counter)
        return bool(has_counter) and self._series_in(path.parent)[before_counter] >= SERIES_FROM

    def _time_folders(self, path: Path, folders: tuple[str, ...]) -> list[str]:
        """The folders that spell out a date and an hour, without others such as a channel's."""
        if not folders:
            # The root may be named after the grow's first day, so it dates only a file that is named by time alone.
            return [self._root.name] if _TIME_ALONE.fullmatch(path.stem) else []
        kept = [folder for folder in folders if _PART_OF_A_TIME.fullmatch(folder)]
        is_hour = len(folders[-1]) == 2 and _DATE_ALONE.search("/".join(kept[:-1]))
        # In 20260314/21/213352.jpg the hour is there twice.
        return kept[:-1] if is_hour and len(path.stem) > 2 and self._names_repeat(path.parent) else kept


def _picture_names(folder: Path) -> list[str]:
    """Without their extensions. Links are left out, since a link such as lastsnap.jpg is named by no pattern."""
    with os.scandir(folder) as entries:
        return [
            entry.name.rpartition(".")[0] for entry in entries if is_photo_name(entry.name) and not entry.is_symlink()
        ]


def _are_counters(names: list[str]) -> bool:
    """Whether names such as 0001 count the frames, where others such as 1345 tell the time."""
    numbers = [name for name in names if name.isdecimal() and len(name) >= 4]
    numbers += [name[-4:] for name in names if _DATE_AND_FOUR_DIGITS.fullmatch(name)]
    if not numbers:
        return False
    if any(int(name[-2:]) > 59 for name in numbers):
        return True
    values = list(map(int, numbers))
    return min(values) <= 1 and max(values) <= 1.2 * len(values)


def _date_and_time_in(text: str) -> datetime | None:
    for match in reversed(list(_DATE_AND_TIME.finditer(text))):
        hour = int(match["hour"])
        if match["half"] and 1 <= hour <= 12:
            hour = hour % 12 + (12 if match["half"] in "Pp" else 0)
        zone = re.sub(r"(?<=\d)[_-]", ":", match["zone"] or "")
        day = "-".join(part.zfill(2) for part in match.group("year", "month", "day"))
        with suppress(ValueError):
            return datetime.fromisoformat(f"{day}T{hour:02}:{match['minute']}:{match['second'] or '00'}{zone}")
    return None


def _on_the_day_in(text: str, from_file: datetime) -> datetime | None:
    """The file's own time if that is on the day named, and otherwise noon."""
    for match in reversed(list(_DATE_ALONE.finditer(text))):
        with suppress(ValueError):
            noon = datetime(int(match["year"]), int(match["month"]), int(match["day"]), 12)
            return from_file if from_file.date() == noon.date() else noon
    return None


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
