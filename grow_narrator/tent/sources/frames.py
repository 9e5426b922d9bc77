"""A frame as it arrives, and everything about it that can be worked out before the history is locked."""

import hashlib
import logging
import zlib
from dataclasses import dataclass
from datetime import datetime

from PIL import Image, ImageStat

from grow_narrator.host.errors import CameraError, ModelError, PackError
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.machine.lamp import Colour
from grow_narrator.tent.shadow import likeliest_classes
from grow_narrator.tent.store.frames import KEPT_SIDE, as_jpeg
from grow_narrator.verdicts.verdict import Reason
from grow_narrator.vision.camera.light import is_dark
from grow_narrator.vision.camera.look import Look, measure
from grow_narrator.vision.decode import decode_part
from grow_narrator.vision.photo.chain import PhotoChain

MAX_FRAME_BYTES = 50_000_000
GRAB_SECONDS = 20
_GLANCE_SIDE = 48

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frame:
    content: bytes
    time: datetime
    source: str
    arrived: float | None = None
    """The Unix time at which a live camera's file appeared. With it, `time` is only what the camera claims."""

    def identity(self, camera_id: int) -> str:
        return f"{camera_id}/{self.time.isoformat()}/{hashlib.blake2b(self.content, digest_size=8).hexdigest()}"


@dataclass(frozen=True)
class Measured:
    look: Look | Reason
    """What the health gate judges, or else the reason why the frame is unreadable."""
    size: tuple[int, int] = (0, 0)
    """The frame's width and height as the camera sent it."""
    fingerprint: int = 0
    """A checksum of the pixels and not of the file, since a frozen camera may still give each file new metadata."""
    colour: Colour | None = None
    """The frame's mean colour."""
    jpeg: bytes | None = None
    shadow: dict[str, float] | None = None
    runtime: str | None = None


def camera_failure(settings: CameraSettings, what: str, next_step: str) -> CameraError:
    return CameraError(f"The camera at {settings.shown_source} {what}", next_step)


def decode_view(frame: Frame, settings: CameraSettings, short_side: int = KEPT_SIDE) -> Image.Image:
    return decode_part(frame.content, short_side, settings.region, settings.rotation, frame.source)


def measure_frame(frame: Frame, settings: CameraSettings, chain: PhotoChain) -> Measured:
    if is_dark(glance := decode_view(frame, settings, _GLANCE_SIDE)):
        return Measured("too_dark")
    picture = decode_view(frame, settings)
    look = measure(picture, chain.backbone)
    try:
        shadow = chain.shadow(picture, settings.crop) if isinstance(look, Look) else None
    except (PackError, ModelError) as error:
        shadow = None
        log.warning("The shadow classifier did not run. %s", error)
    red, green, blue = (round(mean, 1) for mean in ImageStat.Stat(glance).mean)
    return Measured(
        look,
        picture.info["original_size"],
        zlib.crc32(picture.tobytes()),
        (red, green, blue),
        as_jpeg(picture),
        likeliest_classes(shadow.scores[0]) if shadow else None,
        chain.backbone.model.runtime if isinstance(look, Look) else None,
    )
