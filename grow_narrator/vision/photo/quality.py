"""Whether a photo is good enough to read. `unreadable_reason` runs before the backbone, so a dark one is cheap."""

import numpy as np

from grow_narrator.verdicts.verdict import Reason
from grow_narrator.vision.preprocess import Pixels, planes

# These are compared with percentiles, not means, so a well-lit leaf on a black or white backdrop is readable.
DARK_BELOW = 50
BRIGHT_ABOVE = 220
FLAT_BELOW = 24
SHARP_FROM = 0.06
GREEN_FROM = 0.75
COLOUR_FROM = 8


def unreadable_reason(pixels: Pixels) -> Reason | None:
    sample = planes(pixels[::3, ::3])
    if np.percentile(sample.max(axis=0), 97) < DARK_BELOW:
        return "too_dark"
    if np.percentile(sample.min(axis=0), 3) > BRIGHT_ABOVE:
        return "too_bright"
    grey = planes(pixels).sum(axis=0) / 3
    low, high = np.percentile(grey[::2, ::2], (1, 99))
    if high - low < FLAT_BELOW:
        return "blocked"
    edges = np.abs(4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:])
    return "blurred" if np.percentile(edges, 99) < SHARP_FROM * (high - low) else None


def has_colour_cast(pixels: Pixels) -> bool:
    """True if the picture has no colour, or almost no pixel near green or grey.

    That is also true of a red jumper, so the caller consults the plant gate before blaming the light.
    """
    sample = planes(pixels[::3, ::3])
    red, green, blue = sample[:, sample.max(axis=0) >= DARK_BELOW / 2] + 5
    greenest = np.percentile(green / np.maximum(red, blue), 95)
    return bool(greenest < GREEN_FROM or np.percentile(np.ptp(sample, axis=0), 99) < COLOUR_FROM)
