"""Shrinking large PNG, WebP and HEIC photos with libvips. Pillow reads them whole, at 6 to 12 bytes a pixel."""

import io
import struct
from typing import Any

import pillow_heif
import pyvips
from PIL import Image

# The libvips cache would keep each photo in memory.
pyvips.cache_set_max(0)


def shrunk(image: Any, short_side: int) -> Image.Image:
    """A small copy of an image that Pillow has opened but not loaded.

    Its EXIF orientation and colour profile are passed on in `info`, and are not applied.
    """
    box = max(image.size) * short_side // min(image.size) + 1
    info = image.info | (_png_exif(image.fp) if image.format == "PNG" else {})
    image.fp.seek(0)
    try:
        if image.format == "HEIF":
            whole = pillow_heif.open_heif(image.fp)
            small = pyvips.Image.new_from_array(whole, interpretation="auto").thumbnail_image(box, no_rotate=True)
        else:
            # As a keyword, fail_on never reaches the decoder, which would then pad out a half-written file.
            small = pyvips.Image.thumbnail_source(_source(image.fp), box, no_rotate=True, option_string="fail_on=error")
        picture = Image.fromarray(small.numpy())
    except pyvips.Error as error:
        raise ValueError(error.message) from error
    # A transparent colour has become an alpha channel.
    picture.info = {key: value for key, value in info.items() if key != "transparency"}
    return picture


def _png_exif(file: io.BufferedIOBase) -> dict[str, bytes]:
    """A PNG's EXIF chunk. The chunk may follow the pixels, where Pillow finds it only by decoding them all."""
    file.seek(8)
    while len(head := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", head)
        if kind == b"eXIf":
            return {"exif": file.read(min(length, 2**16))}
        if kind == b"IEND" or not kind.isalpha():
            break
        file.seek(length + 4, io.SEEK_CUR)
    return {}


def _source(file: io.IOBase) -> pyvips.Source:
    if isinstance(file, io.BytesIO):
        return pyvips.Source.new_from_memory(file.getvalue())
    return pyvips.Source.new_from_descriptor(file.fileno())
