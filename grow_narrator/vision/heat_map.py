"""Marking a picture to show the grower where to look."""

import numpy as np
from PIL import Image, ImageDraw

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.region import Region
from grow_narrator.vision.preprocess import centre_square

SIDE = 448
DIMMED_TO = 0.4


def spotlight(picture: Image.Image, heat_map: Floats, *, whole: bool = False) -> Image.Image:
    """Dim the picture where the heat map is low. A tint would hide the colours that the grower needs to judge.

    A head's map covers the centre square. Pass `whole` for a camera's map, which covers the whole frame.
    """
    pixels = np.asarray(picture) if whole else centre_square(picture, SIDE)
    weights = np.asarray(Image.fromarray(np.sqrt(heat_map)).resize(pixels.shape[1::-1], Image.Resampling.BICUBIC))
    light = DIMMED_TO + (1 - DIMMED_TO) * weights.clip(0, 1)
    return Image.fromarray((pixels * light[..., None]).astype(np.uint8))


def outlined(picture: Image.Image, region: Region) -> Image.Image:
    """A copy with the region outlined in orange and black, which show against any leaf and any wall."""
    marked, width = picture.copy(), max(min(picture.size) // 120, 1)
    for colour, thickness in (("black", 3 * width), ("#ff6a00", 2 * width)):
        ImageDraw.Draw(marked).rectangle(region.box(*picture.size), outline=colour, width=thickness)
    return marked
