"""Photos that the grower submits for checking, and pictures prepared for display."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from PIL import Image

from grow_narrator.host.errors import CameraError, NotFoundError, PhotoError
from grow_narrator.host.photo_files import photo_entries, photos_under
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.labels import SOURCES
from grow_narrator.tent.records import CameraTrial, Reading, now
from grow_narrator.tent.shadow import likeliest_classes
from grow_narrator.tent.sources.folder import in_time_order
from grow_narrator.tent.sources.frames import decode_view
from grow_narrator.tent.store.frames import KEPT_SIDE, as_jpeg
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.region import Region
from grow_narrator.vision.decode import Photo, decode, decode_part, decoded_once
from grow_narrator.vision.heat_map import outlined, spotlight
from grow_narrator.vision.photo.chain import PhotoChain

View = Literal["plain", "marked", "heat"]
"""A stored picture as it is, with the verdict's region outlined, or with its heat map."""


class Pictures:
    def __init__(self, history: History, chain: Callable[[], PhotoChain]) -> None:
        self._history = history
        self._readings = history.readings
        self._frames = history.frames
        self._chain = chain

    def check(self, photo: Photo, source: str, crop: str | None = None, region: Region | None = None) -> Reading:
        """Examine a close-up, and keep it in the history."""
        chain = self._chain()
        photo = photo if region else decoded_once(photo, max(KEPT_SIDE, chain.largest_side))
        picture = decode_part(photo, KEPT_SIDE, region)
        examination = chain.examine([picture if region else photo], crop)
        heat_map, scores = None, None
        if examination.opinions:
            heat_map, scores = examination.opinions[0].heat_map, examination.opinions[0].scores
        elif examination.shadow:
            scores = examination.shadow.scores[0]
        jpeg = as_jpeg(picture)
        with self._history.transaction():
            reading_id = self._readings.add(
                None,
                now(),
                source,
                examination.verdict,
                picture=self._frames.save(self._readings.next_id(), jpeg),
                heat_map=heat_map,
                shadow=likeliest_classes(scores) if scores else None,
            )
            self._frames.trim()
        return self._readings.get(reading_id)

    def jpeg(self, reading_id: int, view: View = "plain") -> bytes:
        reading, details = self._readings.get(reading_id), self._readings.details(reading_id)
        stored, region = self._frames.read(details.picture), reading.verdict.region
        if view == "heat":
            if details.heat_map is None:
                raise NotFoundError("This reading has no heat map", "Only a finding or a flagged frame has one.")
            return as_jpeg(spotlight(decode(stored, KEPT_SIDE), details.heat_map, whole=reading.camera_id is not None))
        return as_jpeg(outlined(decode(stored, KEPT_SIDE), region)) if view == "marked" and region else stored

    def file_of(self, reading_id: int) -> Path | None:
        picture = self._readings.details(reading_id).picture
        return self._frames.folder / picture.name if picture else None

    def preview(self, settings: CameraSettings) -> Image.Image:
        """What a camera with these settings would see. Nothing is stored."""
        if settings.is_polled:
            from grow_narrator.tent.sources.live import grab

            return decode_view(grab(settings), settings)
        folder = Path(settings.source)
        if not (files := in_time_order(photos_under(folder)[-20:], folder)):
            raise CameraError("That is no folder of photos", f"Give {SOURCES}.")
        return decode_view(files[-1].read(), settings)

    def trial(self, settings: CameraSettings) -> CameraTrial:
        """Ask a camera with these settings for one picture."""
        if not settings.is_live:
            return CameraTrial(worked=True, message="It takes no pictures of its own.")
        if settings.kind == "folder" and not any(photo_entries(Path(settings.source))):
            return CameraTrial(worked=True, message="Its folder holds no photos yet.")
        try:
            width, height = self.preview(settings).info["original_size"]
        except (CameraError, PhotoError) as error:
            return CameraTrial(worked=False, message=str(error))
        return CameraTrial(worked=True, message=f"It gave a picture of {width} by {height}.")
