"""Turning a photo, as cameras and editors save it, into a small upright sRGB picture."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from grow_narrator.host.errors import PhotoError
from grow_narrator.verdicts.region import Region

pillow_heif.register_heif_opener()
# Pillow warns of damaged metadata and of sizes that MAX_PIXELS covers. Catching that for each photo is not thread-safe.
warnings.filterwarnings("ignore", module=r"PIL\.")

Photo = str | Path | bytes | Image.Image

FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP", "GIF")
MAX_PIXELS = 120_000_000
MAX_AVIF_PIXELS = 44_000_000
"""Pillow's own limit, past which it reports a sound file as undecodable."""
MAX_ELONGATION = 20
WORKING_SIDE = 256
"""The short side of the training photos. Every photo passes through this size, as they did."""
_MOST_DETAIL = 10 * WORKING_SIDE
"""The most detail that is decoded for a region: enough for a tenth of the picture's side to fill the working size."""
_AS_ORIENTATION = {0: 1, 90: 6, 180: 3, 270: 8}
_SHRUNK_FORMATS, _SHRUNK_FROM_PIXELS, _SHRUNK_SIDE = ("PNG", "WEBP", "HEIF"), 4_000_000, 720
_LARGE_PIXELS = 16_000_000
_one_large_at_a_time = threading.Lock()
"""Large photos are decoded one at a time, since four at once could fill a board's memory."""


def decode(photo: Photo, short_side: int = WORKING_SIDE, name: str | None = None) -> Image.Image:
    return decode_part(photo, short_side, None, name=name)


def decoded_once(photo: Photo, short_side: int) -> Photo:
    """A stand-in for `photo` that is cheap to `decode` at several sizes up to `short_side`.

    It is the photo itself if no such copy is worth keeping. At the working size, both give the same pixels.
    """
    if isinstance(photo, Image.Image):
        return photo
    with _opened(photo, None) as image, _drafted(image, WORKING_SIDE) as draft:
        is_worth_keeping = min(draft.size) >= short_side and draft.width * draft.height <= _SHRUNK_FROM_PIXELS
        return draft.copy() if is_worth_keeping else photo


def decode_part(
    photo: Photo, short_side: int, region: Region | None, rotation: int = 0, name: str | None = None
) -> Image.Image:
    """The photo, rotated clockwise and then cut to `region`, decoded with as much detail as that part needs."""
    if isinstance(photo, Image.Image):
        return _part(photo.copy(), short_side, region, rotation)
    share = min(region.right - region.left, region.bottom - region.top) if region else 1
    detail = max(short_side, round(min(short_side / share, _MOST_DETAIL)))
    with _opened(photo, name) as image:
        size = image.size
        with _drafted(image, detail) as draft:
            picture = _part(draft, short_side, region, rotation).copy()
    picture.info = {"original_size": size}
    return picture


@contextmanager
def _opened(photo: str | Path | bytes, name: str | None) -> Iterator[Image.Image]:
    name = name or ("The photo" if isinstance(photo, bytes) else str(photo))
    limit = MAX_PIXELS
    try:
        if not (len(photo) if isinstance(photo, bytes) else Path(photo).stat().st_size or Path(photo).is_fifo()):
            raise PhotoError(f"{name} is empty", "Copy it from the camera again.")
        with Image.open(io.BytesIO(photo) if isinstance(photo, bytes) else photo, formats=FORMATS) as image:
            limit = MAX_AVIF_PIXELS if image.format == "AVIF" else limit
            if image.width * image.height > limit:
                raise Image.DecompressionBombError
            if max(image.size) > MAX_ELONGATION * min(image.size):
                raise PhotoError(f"{name} is over {MAX_ELONGATION} times as long as it is wide", "Cut out the plant.")
            yield image
    except UnidentifiedImageError as error:
        raise PhotoError(f"{name} is not a picture", "Use a JPEG, PNG, WebP or HEIC photo.") from error
    except Image.DecompressionBombError as error:
        raise PhotoError(f"{name} is over the limit of {limit // 10**6} megapixels", "Save a smaller copy.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise PhotoError(f"Cannot read {name}: {error.strerror}", "Check the path.") from error
        raise PhotoError(f"{name} is cut short or damaged", "Copy it from the camera again.") from error


@contextmanager
def _drafted(image: Image.Image, short_side: int) -> Iterator[Image.Image]:
    """The picture with as few pixels as its format can give cheaply. It is valid only inside the `with` block."""
    whole = image.width * image.height
    # A JPEG decodes at up to an eighth of its size for a fraction of the work, and a HEIC may hold a small copy.
    image.draft(None, (short_side * 5 // 4,) * 2)
    pixels, side = image.width * image.height, max(short_side, _SHRUNK_SIDE)
    is_large = (whole if image.info.get("progressive") else pixels) > _LARGE_PIXELS
    with _one_large_at_a_time if is_large else nullcontext(), closing(image):
        if image.format in _SHRUNK_FORMATS and pixels > _SHRUNK_FROM_PIXELS and min(image.size) > side:
            from grow_narrator.vision.shrink import shrunk

            yield shrunk(image, side)
        else:
            yield image


def _part(image: Image.Image, short_side: int, region: Region | None, rotation: int) -> Image.Image:
    if region:
        # The region is cut out first, since each later step would make another copy of the whole picture.
        image.load()
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        image = image.crop(region.before(_AS_ORIENTATION[rotation]).before(orientation).box(*image.size))
    picture = _reduce(image, short_side)
    return picture.rotate(-rotation, expand=True) if rotation else picture


def _reduce(image: Image.Image, short_side: int) -> Image.Image:
    profile = image.info.get("icc_profile")
    ImageOps.exif_transpose(image, in_place=True)
    image = _opaque_eight_bit(image)
    scale = short_side / min(image.size)
    if scale < 1:
        size = (round(image.width * scale), round(image.height * scale))
        image = image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
    return _to_srgb(image, profile)


def _opaque_eight_bit(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit grey to white.
        return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGB")
    if image.has_transparency_data:
        # Blending would wash out the colour that diagnosis relies on, so only near-invisible pixels turn white.
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        invisible = image.getchannel("A").point(lambda alpha: 255 if alpha <= 32 else 0)
        image = image.convert("RGB")
        image.paste("white", mask=invisible)
    return image if image.mode in ("RGB", "CMYK") else image.convert("RGB")


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # Viewers ignore a profile that does not fit its picture, too.
    return image.convert("RGB")
