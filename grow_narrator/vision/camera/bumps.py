"""Noticing that a camera's view has moved, and sliding its references to match after a small bump."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import numpy as np

from grow_narrator.host.vectors import Floats, unit
from grow_narrator.vision.camera.detail import Detail
from grow_narrator.vision.camera.look import OUTLINE, Look
from grow_narrator.vision.camera.signals import scene_distance

MOVED_FROM, SMALL_UP_TO = 0.03, 0.17
"""The shifts that count as a bump, as shares of the frame's side. Beyond that, too little of the view is left."""
MATCH_FROM = 9
OTHER_SCENE_FROM, PLANTS_GONE_BELOW = 0.35, 0.15


class Shift(NamedTuple):
    """How far the scene has slid in the frame, as shares of its sides."""

    down: float
    right: float

    @property
    def is_small(self) -> bool:
        return max(abs(self.down), abs(self.right)) <= SMALL_UP_TO


OTHER_SCENE = Shift(1, 1)


def shift_of(look: Look, references: Sequence[Look]) -> Shift | None:
    """None if the frame shows the references' scene in its usual place."""
    if scene_distance(look, references) >= OTHER_SCENE_FROM:
        # A view that was all leaves is another scene once they have gone, and that is no move.
        has_lost_its_plants = look.size < PLANTS_GONE_BELOW * np.median([other.size for other in references])
        return None if has_lost_its_plants else OTHER_SCENE
    padded, usual = (2 * OUTLINE, 2 * OUTLINE), np.median([other.outline for other in references], axis=0)
    ours, theirs = (np.fft.rfft2(edges - edges.mean(), padded) for edges in (look.outline, usual))
    # This is half-way between cross- and phase correlation: fine detail sharpens the peak, but noise does not dominate.
    product = ours * theirs.conj()
    match = np.fft.irfft2(product / np.sqrt(np.abs(product) + 1e-9), padded)
    offsets = np.fft.fftfreq(2 * OUTLINE) * 2
    row, column = np.unravel_index(match.argmax(), match.shape)
    shift = Shift(float(offsets[row]), float(offsets[column]))
    # Plants lean and grow, but then the rest of the scene still matches in its old place.
    is_clear = match.max() > max(MATCH_FROM * match.std(), 2.5 * match[0, 0])
    return shift if is_clear and max(map(abs, shift)) >= MOVED_FROM else None


def lined_up(old: Look, shift: Shift, new: Look) -> Look:
    """An old look as the bumped camera would have seen it. What has only now come into view is taken from `new`."""
    planes = {
        field.name: _slid(getattr(old, field.name), shift, getattr(new, field.name))
        for field in fields(Look)
        if field.name not in ("lamp", "detail")
    }
    # A cell's leaf colour counts in proportion to its leaves, and a bare cell has none.
    colour, new_colour = (look.leaf_colour * look.cover[..., None] for look in (old, new))
    planes["leaf_colour"] = _slid(colour, shift, new_colour) / planes["cover"].clip(1e-3)[..., None]
    planes["features"] = unit(planes["features"])
    return replace(old, **planes, detail=old.detail and new.detail and _detail_lined_up(old.detail, shift, new.detail))


def _detail_lined_up(old: Detail, shift: Shift, new: Detail) -> Detail:
    planes = {field.name: _slid(getattr(old, field.name), shift, getattr(new, field.name)) for field in fields(Detail)}
    return Detail(**planes | {"packed_rows": _slid(old.rows, shift, new.rows).reshape(old.packed_rows.shape)})


def _slid(plane: Floats, shift: Shift, fill: Floats) -> Floats:
    """The plane moved by any fraction of a cell."""

    def overlaps(cells: int, share: float) -> Floats:
        places = np.arange(cells)
        return np.asarray((1 - np.abs(places[:, None] - places - share * cells)).clip(0), np.float32)

    down, across = overlaps(plane.shape[0], shift.down), overlaps(plane.shape[1], shift.right)
    moved = np.einsum("ab,bc...,dc->ad...", down, plane, across, optimize=True)
    unknown = 1 - np.outer(down.sum(axis=1), across.sum(axis=1))
    return np.asarray(moved + unknown.reshape(*unknown.shape, *[1] * (plane.ndim - 2)) * fill, np.float32)
