"""Showing where a head looked."""

import numpy as np
from PIL import Image

from grow_narrator.verdicts.chain.preprocess import centre_square
from grow_narrator.verdicts.host.onnx_session import Floats

SIDE = 448
DIMMED_TO = 0.4


def spotlight(picture: Image.Image, heat_map: Floats) -> Image.Image:
    """Dim what the head passed over. A tint would hide the colours that the grower needs to judge."""
    weights = np.asarray(Image.fromarray(np.sqrt(heat_map)).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    light = DIMMED_TO + (1 - DIMMED_TO) * weights.clip(0, 1)
    return Image.fromarray((centre_square(picture, SIDE) * light[..., None]).astype(np.uint8))
