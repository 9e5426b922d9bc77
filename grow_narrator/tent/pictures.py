"""Photos that come in by hand, and pictures that go out to a screen."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from PIL import Image

from grow_narrator.host.errors import CameraError, NotFoundError
from grow_narrator.host.photo_files import photos_under
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.records import Reading
from grow_narrator.tent.shadow import shadow_record
from grow_narrator.tent.sources.folder import in_time_order
from grow_narrator.tent.sources.frames import framed
from grow_narrator.tent.store.frames import KEPT_SIDE, FrameStore, as_jpeg
from grow_narrator.tent.store.readings import History, now
from grow_narrator.verdicts.region import Region
from grow_narrator.vision.decode import Photo, decode, decode_part, decoded_once
from grow_narrator.vision.heat_map import outlined, spotlight

if TYPE_CHECKING:
    from grow_narrator.app.narrator import Narrator

View = Literal["plain", "marked", "heat"]


class Pictures:
    def __init__(self, narrator: "Narrator", history: History, frames: FrameStore) -> None:
        self._narrator = narrator
        self._history = history
        self._frames = frames

    def check(self, photo: Photo, source: str, crop: str | None = None, region: Region | None = None) -> Reading:
        """Examine a close-up, and keep it in the history."""
        photo = photo if region else decoded_once(photo, max(KEPT_SIDE, self._narrator.chain.largest_side))
        picture = decode_part(photo, KEPT_SIDE, region)
        examination = self._narrator.examine(picture if region else photo, crop=crop)
        opinion = next(iter(examination.opinions), None)
        scores = opinion.scores if opinion else examination.shadow.scores[0] if examination.shadow else None
        has_map = opinion and opinion.heat_map is not None
        jpeg = as_jpeg(picture)
        with self._history.database.transaction():
            reading_id = self._history.next_id()
            self._history.add_reading(
                None,
                now(),
                source,
                examination.verdict,
                id=reading_id,
                heat=np.asarray(opinion.heat_map, "<f2").tobytes() if opinion and has_map else None,
                shadow=scores and shadow_record(scores),
                **self._frames.save(reading_id, jpeg),
            )
            self._frames.trim()
        return self._history.reading(reading_id)

    def jpeg(self, reading_id: int, view: View = "plain") -> bytes:
        row = self._history.row(reading_id)
        stored, region = self._frames.read(row["frame"]), self._history.as_reading(row).verdict.region
        if view == "heat":
            if not row["heat"]:
                raise NotFoundError("This reading has no heat map", "Only a finding or a flagged frame has one.")
            cells = np.frombuffer(row["heat"], "<f2").astype(np.float32)
            grid = cells.reshape(round(len(cells) ** 0.5), -1)
            return as_jpeg(spotlight(decode(stored, KEPT_SIDE), grid, whole=row["camera"] is not None))
        return as_jpeg(outlined(decode(stored, KEPT_SIDE), region)) if view == "marked" and region else stored

    def preview(self, settings: CameraSettings) -> Image.Image:
        """What a camera with these settings would see. Nothing is stored."""
        if settings.is_polled:
            from grow_narrator.tent.sources.live import grab

            return framed(grab(settings), settings)
        folder = Path(settings.source)
        if not (files := in_time_order(photos_under(folder)[-20:], folder)):
            raise CameraError("That is no folder of photos", "Give one, an http:// or rtsp:// address, or /dev/videoN.")
        return framed(files[-1].read(), settings)
