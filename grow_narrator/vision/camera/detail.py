"""A frame's canopy on a grid that is fine enough to tell one small plant from the next."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.backbone import LAST_LAYER, PATCH, Backbone
from grow_narrator.vision.camera.light import black_level, lamp_colour, leaf_mask
from grow_narrator.vision.camera.marks_head import marks_scores
from grow_narrator.vision.preprocess import SIDE, Pixels

GRID = 8
FINE_GRID = 32
STRIPS = 8
WORKING_PIXELS = 110_000
CLIPPED_FROM = 235
FAINTEST_LEAF = 0.22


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

    def patches(self, backbone: Backbone) -> Floats:
        """The backbone's view of each patch. The whole frame is squeezed in, since a plant may stand anywhere."""
        squeezed = np.asarray(self.small.resize((SIDE, SIDE), Image.Resampling.BICUBIC)) * (
            self.lamp.mean() / self.lamp
        )
        tokens = backbone.tokens(np.minimum(squeezed, 255).astype(np.uint8))
        return tokens[1:, LAST_LAYER].reshape(SIDE // PATCH, SIDE // PATCH, -1)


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
    marked: Floats
    """The marks head's score, multiplied by the cover."""
    packed_rows: Floats

    @classmethod
    def of(cls, canopy: Canopy, patches: Floats) -> Self:
        # Under a tinted lamp, a blown-out wall has the opposite tint, which may be green.
        leaves = canopy.leaves & (canopy.smooth[..., 1] < CLIPPED_FROM)
        # So has the grey that some cameras give for black, unless that is taken off first.
        black = black_level(canopy.smooth, canopy.lamp)
        above_black = np.maximum(canopy.smooth[leaves] - np.float32(black), 0)
        leaves[leaves.copy()] = leaf_mask(above_black, (canopy.lamp - black).clip(1))
        red, green, blue = (np.asarray(canopy.small)[leaves] * (canopy.lamp.mean() / canopy.lamp)).T
        greenness = ((2 * green - red - blue) / (red + green + blue + canopy.lamp.mean() / 8)).clip(0)
        # Changing daylight gives walls a faint green, which is far weaker than that of the leaves beside them.
        leaves[leaves.copy()] = greenness > FAINTEST_LEAF * np.percentile(greenness, 95) if leaves.any() else False
        near = _blurred(leaves, 2) > 15
        planes = (
            leaves,
            canopy.upright * near,
            canopy.energy * near,
            *(canopy.smooth[..., channel] * leaves for channel in range(3)),
            canopy.grey,
        )
        cover, *others = map(on_fine_grid, planes)
        marked = on_fine_grid(marks_scores(patches)) * cover
        rows = np.asarray(Image.fromarray(canopy.grey).resize((STRIPS, FINE_GRID**2 // STRIPS), Image.Resampling.BOX))
        return cls.from_bytes(_as_bytes([cover, *others, marked, rows.reshape(FINE_GRID, FINE_GRID)]))

    @cached_property
    def brightness(self) -> float:
        return float(np.log(np.median(self.grey) + 8))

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
