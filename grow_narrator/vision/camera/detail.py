"""A frame's canopy on a grid that is fine enough to tell one small plant from the next."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.camera.light import GREYEST_NIGHT, hue_of, lamp_colour, leaf_mask
from grow_narrator.vision.preprocess import Pixels

GRID = 8
FINE_GRID = 32
STRIPS = 8
WORKING_PIXELS = 110_000
CLIPPED_FROM = 235
MARK_RADIUS = 3
"""Marks up to twice this many working pixels wide count as marks. Wider ones count as lost canopy."""
FAINTEST_LEAF = 0.22
BROWN_HUES_BELOW, BROWN_CHROMA_FROM = 45, 0.06


@dataclass(frozen=True)
class Canopy:
    """A frame at its working size, with the planes that every measure starts from."""

    small: Image.Image
    smooth: Pixels
    lamp: Floats
    leaves: NDArray[np.bool_]
    grey: Floats
    upright: Floats
    energy: Floats
    near_leaves: NDArray[np.bool_]

    @classmethod
    def of(cls, picture: Image.Image) -> Self:
        scale = (WORKING_PIXELS / (picture.width * picture.height)) ** 0.5
        width, height = (max(round(side * scale / GRID), 1) * GRID for side in picture.size)
        small = picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
        smooth = np.asarray(small.filter(ImageFilter.BoxBlur(1)))
        lamp = lamp_colour(smooth)
        leaves = leaf_mask(smooth, lamp)
        grey = np.asarray(small.convert("L").filter(ImageFilter.GaussianBlur(1)), np.float32)
        down, across = np.gradient(grey, axis=0), np.gradient(grey, axis=1)
        return cls(small, smooth, lamp, leaves, grey, across**2, down**2 + across**2, _blurred(leaves, 2) > 15)


@dataclass(frozen=True)
class Detail:
    """Each field holds one mean for each cell."""

    cover: Floats
    upright: Floats
    edges: Floats
    red: Floats
    """With `green` and `blue`, the canopy's colour multiplied by its cover."""
    green: Floats
    blue: Floats
    grey: Floats
    greenness: Floats
    """How green the leaves would be with any small marks filled in."""
    marked: Floats
    """How much of that greenness small marks take away."""
    brown: Floats
    """The share that is brown, and on or beside a leaf."""
    crispness: Floats
    """The finest contrast away from the leaves, which shows how well the camera is focused."""
    packed_rows: Floats

    @classmethod
    def of(cls, canopy: Canopy) -> Self:
        # Under a tinted lamp, a blown-out wall has the opposite tint, which may be green.
        leaves = canopy.leaves & (canopy.smooth[..., 1] < CLIPPED_FROM)
        # So has the grey that some cameras give for black, unless that is taken off first.
        black = min(float(np.percentile(canopy.grey[::4, ::4], 1)), GREYEST_NIGHT)
        above_black = np.maximum(canopy.smooth[leaves] - np.float32(black), 0)
        leaves[leaves.copy()] = leaf_mask(above_black, (canopy.lamp - black).clip(1))
        balanced = np.asarray(canopy.small) * (canopy.lamp.mean() / canopy.lamp)
        red, green, blue = np.moveaxis(balanced, -1, 0)
        total = red + green + blue + canopy.lamp.mean() / 8
        greenness = ((2 * green - red - blue) / total).clip(0)
        # Changing daylight gives walls a faint green, which is far weaker than that of the leaves beside them.
        leaves &= greenness > FAINTEST_LEAF * np.percentile(greenness[leaves], 95) if leaves.any() else False
        near = _blurred(leaves, 2) > 15
        filled = _spread(_spread(greenness, np.maximum), np.minimum)
        within_leaves = _spread(_spread(leaves, np.maximum), np.minimum)
        is_brown = (hue_of(balanced) < BROWN_HUES_BELOW) & (red - blue > BROWN_CHROMA_FROM * total)
        planes = (
            leaves,
            canopy.upright * near,
            canopy.energy * near,
            *(canopy.smooth[..., channel] * leaves for channel in range(3)),
            canopy.grey,
            filled * within_leaves,
            (filled - greenness) * within_leaves,
            is_brown & (_blurred(leaves, MARK_RADIUS + 1) > 60),
            np.abs(np.asarray(canopy.small.convert("L")) - canopy.grey) / (canopy.grey + 20) * ~canopy.near_leaves,
        )
        rows = np.asarray(Image.fromarray(canopy.grey).resize((STRIPS, FINE_GRID**2 // STRIPS), Image.Resampling.BOX))
        return cls.from_bytes(_as_bytes([*map(on_fine_grid, planes), rows.reshape(FINE_GRID, FINE_GRID)]))

    @property
    def rows(self) -> Floats:
        """The brightness of many thin rows, each in a few strips from left to right."""
        return self.packed_rows.reshape(-1, STRIPS)

    def to_bytes(self) -> bytes:
        return _as_bytes([getattr(self, field.name) for field in fields(self)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(*np.frombuffer(stored, "<f2").astype(np.float32).reshape(-1, FINE_GRID, FINE_GRID))


def on_fine_grid(plane: NDArray[Any]) -> Floats:
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize((FINE_GRID, FINE_GRID), Image.Resampling.BOX))


def _as_bytes(planes: list[Floats]) -> bytes:
    return np.stack(planes).astype("<f2").tobytes()


def _blurred(mask: NDArray[np.bool_], radius: int) -> Pixels:
    return np.asarray(Image.fromarray(mask.astype(np.uint8) * 255).filter(ImageFilter.BoxBlur(radius)))


def _spread(plane: NDArray[Any], extreme: np.ufunc) -> NDArray[Any]:
    """Each pixel's greatest or least neighbour, within a square of `MARK_RADIUS`."""
    spread = plane.copy()
    for view in (spread, spread.T):
        for _ in range(MARK_RADIUS):
            pairs = extreme(view[1:], view[:-1])
            view[:-1] = pairs
            extreme(view[1:], pairs, out=view[1:])
    return spread
