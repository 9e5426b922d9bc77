"""Frames that pass for readable by themselves, and are shown not to be by the camera's other frames."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.camera.detail import STRIPS, Detail

Flaw = Literal["too_dark", "too_bright", "smeared", "banded"]
NEVER_ACCEPTED: tuple[Flaw, ...] = ("too_dark", "smeared")
"""The other flaws may be how a camera always looks, so they count only against a confirmed baseline."""

NIGHT_GREY_BELOW, NIGHT_CONTRAST_BELOW = 80, 0.15
STILL_SEEN_FROM, AS_BRIGHT_WITHIN = 0.15, 0.25
DARK_PARTS_FROM, BURNT_OUT_BELOW, BRIGHTER_BY = 60, 0.3, 25
SMEARED_SHARE_FROM, SAME_ROW_WITHIN, STREAKS_FROM = 0.15, 1, 3
BANDS_FROM = 0.02
"""The typical log gain by which rows stand out from their neighbours, right across the frame."""
REGULAR_FROM = 0.55
"""The share of that ripple's power that must lie at one spacing."""


def flaw_in(frame: Detail, references: Sequence[Detail]) -> Flaw | None:
    if not references:
        return None
    if _is_night(frame, references):
        return "too_dark"
    if _is_burnt_out(frame, references):
        return "too_bright"
    cover = np.median([other.cover for other in references], axis=0)
    smeared = _smeared_share(frame)
    # A ribbed tray below the plants repeats one row too, and hides nothing.
    hides_leaves = cover[round((1 - smeared) * len(cover)) :].sum() > 0.1 * cover.sum()
    if smeared >= SMEARED_SHARE_FROM * (1 if hides_leaves else 2) + min(map(_smeared_share, references)):
        return "smeared"
    usual = np.median([np.log(other.rows + 8) for other in references], axis=0)
    if _bands(frame, usual, cover) < BANDS_FROM or len(references) < 3:
        return None
    # A camera that was confirmed with bands has them in every frame, and is let be.
    return "banded" if np.median([_bands(other, usual, cover) for other in references]) < BANDS_FROM / 2 else None


def _is_night(frame: Detail, references: Sequence[Detail]) -> bool:
    """Whether the outlines that this camera usually shows have gone dark, however much a display lights up."""
    if np.median(frame.grey) >= NIGHT_GREY_BELOW:
        return False
    # Dark soil has no outlines either, so leaves that are still in their places and as bright as ever rule a night out.
    cover, grey = (np.median([getattr(other, name) for other in references], axis=0) for name in ("cover", "grey"))
    still_seen = np.minimum(frame.cover, cover)[np.abs(frame.grey - grey) < AS_BRIGHT_WITHIN * grey]
    if still_seen.sum() > STILL_SEEN_FROM * cover.sum():
        return False
    usual = np.percentile([_contrast(other) for other in references], 75, axis=0)
    outlines = usual >= 0.4 * np.percentile(usual, 95)
    return bool(np.median(_contrast(frame)[outlines] / (usual[outlines] + 1e-3)) < NIGHT_CONTRAST_BELOW)


def _is_burnt_out(frame: Detail, references: Sequence[Detail]) -> bool:
    """Whether sun has washed out what is usually dark. Leaves are left out, since they may simply have gone."""
    usual = np.median([255 - other.grey for other in references], axis=0)
    # A dark pot may simply have been moved, but then the rest of the frame is no brighter.
    if np.median(255 - frame.grey) > np.median(usual) - BRIGHTER_BY:
        return False
    dark = (usual > DARK_PARTS_FROM) & (np.max([other.cover for other in references], axis=0) < 0.1)
    return bool(dark.sum() >= 8 and np.median((255 - frame.grey[dark]) / usual[dark]) < BURNT_OUT_BELOW)


def _contrast(frame: Detail) -> Floats:
    steepness: Floats = np.hypot(*np.gradient(frame.grey))
    return steepness


def _smeared_share(frame: Detail) -> float:
    """How much of the frame, up from the bottom, is one streaky row repeated."""
    last = frame.rows[-1]
    if last.std() < STREAKS_FROM:
        return 0
    is_the_same = np.abs(frame.rows - last).max(axis=1) <= SAME_ROW_WITHIN
    return float(np.cumprod(is_the_same[::-1]).mean())


def _bands(frame: Detail, usual: Floats, cover: Floats) -> float:
    gains = np.log(frame.rows + 8) - usual
    rows = np.arange(len(gains))
    nearby = np.exp(-0.5 * ((rows[:, None] - rows) / 10) ** 2)
    ripples = gains - nearby @ gains / nearby.sum(axis=1, keepdims=True)
    # Only a ripple that most strips share, with one sign, is a band. Leaves and shadows move in a few strips.
    low, high = np.percentile(ripples, (20, 80), axis=1)
    shared = low.clip(0) + high.clip(None, 0)
    # Bands come at even spacings. The edges of shelves and floors, which a bump moves, do not.
    power = np.abs(np.fft.rfft(shared * np.hanning(len(shared)))) ** 2
    is_regular = np.convolve(power, np.ones(3), "same")[2:].max() >= REGULAR_FROM * power.sum()
    # A lamp's bands cross the leaves too. The shadow of a blind on the wall behind them does not.
    by_strip = cover.reshape(len(cover), STRIPS, -1).mean(axis=2)
    is_leaf = by_strip.repeat(len(rows) // len(cover), axis=0) > 0.7
    expected = np.broadcast_to(shared[:, None], ripples.shape)[is_leaf]
    spares_leaves = is_leaf.sum() >= 16 and ripples[is_leaf] @ expected < 0.5 * expected @ expected
    return float(np.median(np.abs(shared))) if is_regular and not spares_leaves else 0
