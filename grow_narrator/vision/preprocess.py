"""The one path from a decoded picture to the backbone's input, for training and for use alike."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from grow_narrator.vision.pack_cards import IMAGENET_MEAN, IMAGENET_STD

Pixels = NDArray[np.uint8]

SIDE = 224
MAX_GAIN = 1.15
"""The limit on each channel's gain. An unbounded grey-world balance would turn a green leaf grey."""


def centre_square(picture: Image.Image, side: int = SIDE) -> Pixels:
    return np.asarray(ImageOps.fit(picture, (side, side), Image.Resampling.BICUBIC))


def balance(pixels: Pixels) -> Pixels:
    means = np.array([pixels[..., channel].mean() for channel in range(3)], np.float32) + 1
    gains = np.clip(means.mean() / means, 1 / MAX_GAIN, MAX_GAIN)
    balanced: Pixels = np.minimum(pixels * gains + 0.5, 255).astype(np.uint8)
    return balanced


def planes(pixels: Pixels) -> NDArray[np.float32]:
    """Channels first, as models want them. numpy is also many times slower along a last axis of three."""
    return pixels.transpose(2, 0, 1).astype(np.float32, order="C")


def normalise(
    pixels: Pixels, mean: tuple[float, ...] = IMAGENET_MEAN, std: tuple[float, ...] = IMAGENET_STD
) -> NDArray[np.float32]:
    """A batch of one, channels first."""
    centre, spread = (np.array(values, np.float32)[:, None, None] for values in (mean, std))
    batch: NDArray[np.float32] = ((planes(pixels) / 255 - centre) / spread).astype(np.float32, copy=False)[None]
    return batch
