"""The light in a camera's frame: whether it is enough to read by, and its colour."""

import numpy as np
from PIL import Image

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.verdict import Reason
from grow_narrator.vision.preprocess import Pixels

DARK_MEAN_BELOW = 25
DARK_HIGHLIGHTS_BELOW = 170
GREYEST_NIGHT = 60
LIT_LEAF_FROM = 55
FLAT_BELOW = 24
DETAIL_FROM = 4
GLARE_FROM = 235
GREY_BELOW = 6
BLOWN_OUT_FROM = 252
NOISE_BELOW = 20
SECOND_CHANNEL_FROM = 0.25
COLOURED_LAMP_BELOW = 0.75
LEAF_HUES = (48, 185)
"""The hues that count as canopy, in degrees. They run from yellow to blue-green, to include a yellowed leaf."""
LEAF_CHROMA_FROM = 0.02


def is_dark(picture: Image.Image) -> bool:
    """Whether the lights are off. A small lit plant in a black tent counts as lit; overlay text or an LED does not."""
    pixels = np.asarray(picture.reduce(max(min(picture.size) // 40, 1)))
    grey = pixels.mean(axis=2)
    # A camera that turns up its gain makes the night an even grey, so light is measured from there. The weakest
    # channel gives that level, since in a dim room anything with a colour falls below the grey of the walls.
    black = np.percentile(pixels.min(axis=2), 5)
    light = grey.mean() - (black if DARK_MEAN_BELOW < black < GREYEST_NIGHT else 0)
    red, green, blue = np.moveaxis(pixels, -1, 0)
    is_lit_leaf = (green >= LIT_LEAF_FROM) & (green > red) & (green > 1.3 * blue)
    return bool(light < DARK_MEAN_BELOW and (is_lit_leaf | (pixels.max(axis=2) >= DARK_HIGHLIGHTS_BELOW)).mean() < 0.02)


def lamp_colour(pixels: Pixels) -> Floats:
    """The colour of the brightest surfaces. A grey-world estimate would cancel the canopy's own colour."""
    sample = pixels[::3, ::3].reshape(-1, 3).astype(np.float32)
    unclipped = sample[sample.max(axis=1) < BLOWN_OUT_FROM]
    # A blown-out wall hides the lamp's colour, so its shaded parts are better evidence, if it has them.
    if (unclipped.min(axis=1) > 0.7 * sample.min(axis=1).max()).sum() > 0.1 * len(sample):
        sample = unclipped
    brightness = sample.sum(axis=1)
    low, high = np.percentile(brightness, (90, 99))
    white: Floats = sample[(brightness >= low) & (brightness <= high)].mean(axis=0) + 1
    # No grow lamp is green or lemon yellow, so either means that leaves fill the view, and the lamp is taken as white.
    is_green = white[1] > 1.08 * max(white[0], white[2])
    is_yellow = LEAF_HUES[0] < hue_of(white) < 120 and white[2] < COLOURED_LAMP_BELOW * white[1]
    return np.full(3, white.mean(), np.float32) if is_green or is_yellow else white


def black_level(pixels: Pixels, lamp: Floats) -> float:
    """The grey that this camera gives for no light. A thing that is merely dark has the lamp's tint, and is not it."""
    darkest = np.percentile(pixels[::4, ::4].reshape(-1, 3), 1, axis=0)
    weak, strong = lamp.argmin(), lamp.argmax()
    lit_by_lamp = max(darkest[strong] - darkest[weak], 0) * lamp[weak] / (lamp[strong] - lamp[weak] + 1)
    return float(np.clip(darkest[weak] - lit_by_lamp, 0, GREYEST_NIGHT))


def hue_of(colours: Floats) -> Floats:
    red, green, blue = np.moveaxis(colours, -1, 0)
    angle = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue))
    hue: Floats = angle + np.float32(360) * (angle < 0)  # This is several times quicker than the % operator.
    return hue


def leaf_mask(smooth: Pixels | Floats, lamp: Floats) -> np.ndarray:
    balanced = smooth * (lamp.mean() / lamp)
    red, green, blue = np.moveaxis(balanced, -1, 0)
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    hue = hue_of(balanced)
    mask: np.ndarray = (hue > LEAF_HUES[0]) & (hue < LEAF_HUES[1])
    mask &= chroma > LEAF_CHROMA_FROM * (red + green + blue + lamp.mean() / 4)
    return mask


def why_unreadable(smooth: Pixels, lamp: Floats, leaves: np.ndarray) -> Reason | None:
    """Why a lit frame is unreadable, or None. Unlike a close-up, it may be soft, mostly backdrop or oddly lit."""
    sample = smooth[::2, ::2].astype(np.float32)
    grey = sample.mean(axis=2)
    low, high = np.percentile(grey, (0.5, 99.5))
    if high - low < FLAT_BELOW or np.percentile(np.abs(np.diff(grey, axis=1)), 99.8) < DETAIL_FROM:
        return "too_bright" if grey.mean() > GLARE_FROM else "blocked"
    _, second, first = np.sort(np.median(sample[grey >= np.median(grey)], axis=0))
    if np.percentile(np.ptp(sample, axis=2), 99.9) < GREY_BELOW or second < SECOND_CHANNEL_FROM * first:
        return "colour_cast"
    if lamp.min() < COLOURED_LAMP_BELOW * lamp.max() and not _shows_dark_leaves(leaves[::2, ::2], grey, lamp):
        return "colour_cast"
    return None


def _shows_dark_leaves(leaves: np.ndarray, grey: Floats, lamp: Floats) -> bool:
    """Whether the frame has solid patches of dark leaf, which tells a purple lamp from infrared.

    Under a purple lamp, leaves are darker and greener than the walls. In infrared they glow as pink as the rest.
    """
    rows, columns = (np.abs(np.linspace(-1, 1, side)) for side in grey.shape)
    in_a_corner = (rows[:, None] > 0.4) & (columns > 0.4)  # Where cameras print their overlays.
    dark = leaves & (grey > NOISE_BELOW) & (grey < 0.8 * lamp.mean()) & ~in_a_corner
    solid = dark[1:, 1:] & dark[:-1, 1:] & dark[1:, :-1] & dark[:-1, :-1]  # JPEG leaves thin fringes of false colour.
    return bool(solid.mean() > 0.0005)
