"""The pictures behind the readings, kept as JPEG files under a disk budget."""

import io
import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from grow_narrator.host.errors import NotFoundError
from grow_narrator.host.files import written_whole
from grow_narrator.tent.store.database import Database

KEPT_SIDE = 720
"""The short side, in pixels, at which pictures are kept."""
RESERVE_BYTES = 200_000_000
"""Disk space to leave free, so that verdicts can always be written. A small disk leaves a twentieth instead."""

_FULL_BELOW = 1_000_000

log = logging.getLogger(__name__)

# Frames that may be deleted, in order. Labelled frames, each camera's current one and the newest are spared.
_DROPPABLE = """
    SELECT id, frame, frame_bytes FROM readings WHERE frame_bytes > 0 AND labelled = 0
    AND +id < (SELECT max(id) FROM readings) AND frame NOT IN (
        SELECT frame FROM cameras JOIN readings ON readings.id = json_extract(state, '$.plants.standing.id')
        WHERE frame NOT NULL
    ) ORDER BY episode IS NOT NULL, id LIMIT ?
"""


def as_jpeg(picture: Image.Image) -> bytes:
    """The picture as a JPEG with no metadata, so that a phone's location is neither kept nor passed on."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return file.getvalue()


@dataclass(frozen=True)
class KeptPicture:
    name: str
    """Its path within the folder of frames."""
    size: int = 0
    """The bytes that it adds to the budget, which is none for a picture that an earlier reading already holds."""


class FrameStore:
    def __init__(self, folder: Path, database: Database, budget_bytes: int) -> None:
        self.folder = folder
        self._database = database
        self._budget = budget_bytes

    def save(self, reading_id: int, jpeg: bytes) -> KeptPicture | None:
        """The file is named by the reading's id, so that one left behind by a crash is overwritten by the next."""
        name = f"{reading_id // 1000:05d}/{reading_id}.jpg"
        try:
            with written_whole(self.folder / name, shared_as="new") as scratch:
                scratch.write_bytes(jpeg)
        except OSError as error:
            log.warning("A frame was not kept (%s), but its verdict was.", error.strerror)
            return None
        return KeptPicture(name, len(jpeg))

    def read(self, picture: KeptPicture | None) -> bytes:
        try:
            return (self.folder / (picture.name if picture else "none")).read_bytes()
        except OSError:
            raise NotFoundError(
                "This reading has no picture: it was dark, or the frame has been deleted", "Its verdict is still kept."
            ) from None

    def trim(self) -> None:
        """Drop the oldest unlabelled frames, those of episodes last, until the rest fit."""
        used = self._database.one("SELECT frame_bytes FROM totals")[0]
        disk = shutil.disk_usage(self._database.path.parent)
        excess = max(used - self._budget, min(RESERVE_BYTES, disk.total // 20) - disk.free)
        while excess > 0 and (rows := self._database.all(_DROPPABLE, 1 + excess // 200_000)):
            for row in rows:
                (self.folder / row["frame"]).unlink(missing_ok=True)
                self._database.all("UPDATE readings SET frame = NULL, frame_bytes = 0 WHERE id = ?", row["id"])
                excess -= row["frame_bytes"]

    def make_room(self) -> bool:
        """Delete frames' files from a disk too full even for a row to change. Returns False if it is not that full.

        The rows still name the deleted files until `trim` reaches them.
        """
        if not self.folder.exists() or shutil.disk_usage(self.folder).free > _FULL_BELOW:
            return False
        for row in self._database.all(_DROPPABLE, 200):
            if shutil.disk_usage(self.folder).free <= _FULL_BELOW:
                (self.folder / row["frame"]).unlink(missing_ok=True)
        return True
