"""What one readable frame looks like, in a few kilobytes: all that the health gate remembers of it."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from grow_narrator.host.vectors import Floats, unit
from grow_narrator.verdicts.verdict import Reason
from grow_narrator.vision.backbone import WIDTH, Backbone
from grow_narrator.vision.camera.detail import CLIPPED_FROM, GRID, Canopy, Detail
from grow_narrator.vision.camera.light import why_unreadable
from grow_narrator.vision.heads import on_one_thread

FEATURES = 48
OUTLINE = 48
MOSTLY_CLIPPED = 0.7

_SHAPES = {
    "cover": (GRID, GRID),
    "upright": (GRID, GRID),
    "edges": (GRID, GRID),
    "leaf_colour": (GRID, GRID, 3),
    "colour": (GRID, GRID, 3),
    "clipped": (GRID, GRID),
    "lamp": (3,),
    "outline": (OUTLINE, OUTLINE),
    "features": (GRID, GRID, FEATURES),
}


@dataclass(frozen=True)
class Look:
    """The measurements of one frame. Most fields hold one value for each cell of a grid over the frame."""

    cover: Floats
    """The share of each cell that is canopy."""
    upright: Floats
    """The energy of the canopy's vertical edges."""
    edges: Floats
    """The energy of all the canopy's edges."""
    leaf_colour: Floats
    colour: Floats
    """The mean colour of the pixels that are not blown out, or of all pixels if too few are left."""
    clipped: Floats
    lamp: Floats
    outline: Floats
    """A thumbnail of edges, for noticing that the camera has moved."""
    features: Floats
    """The backbone's view of each cell, as a unit vector."""
    detail: Detail | None = None
    """Stored apart from the rest. It is None for an old look whose frame has been deleted."""

    @cached_property
    def size(self) -> float:
        return float(self.cover.mean())

    @cached_property
    def hang(self) -> float:
        """The share of edge energy that is vertical: 0.5 when edges run every way, and nearer 1 as leaves droop."""
        return float(self.upright.sum() / max(self.edges.sum(), 1e-6))

    def to_bytes(self) -> bytes:
        return np.concatenate([getattr(self, name).ravel() for name in _SHAPES]).astype("<f2").tobytes()

    @classmethod
    def from_bytes(cls, stored: bytes, detail: Detail | None) -> Self:
        numbers, parts, start = np.frombuffer(stored, "<f2").astype(np.float32), {}, 0
        for name, shape in _SHAPES.items():
            end = start + _SIZES[name]
            parts[name], start = numbers[start:end].reshape(shape), end
        return cls(**parts, detail=detail)


_SIZES = {name: int(np.prod(shape)) for name, shape in _SHAPES.items()}


def measure(picture: Image.Image, backbone: Backbone) -> Look | Reason:
    """Measure a frame that is not dark, or return the reason why it is unreadable."""
    canopy = Canopy.of(picture)
    smooth, lamp, leaves = canopy.smooth, canopy.lamp, canopy.leaves
    if reason := why_unreadable(smooth, lamp, leaves):
        return reason

    cover = _by_cell(leaves)
    kept = np.maximum(np.maximum(smooth[..., 0], smooth[..., 1]), smooth[..., 2]) < CLIPPED_FROM
    share_kept = _by_cell(kept)
    outline = Image.fromarray(np.sqrt(np.sqrt(canopy.energy))).resize((OUTLINE, OUTLINE), Image.Resampling.BOX)
    patches = canopy.patches(backbone)
    look = Look(
        cover=cover,
        upright=_by_cell(canopy.upright * canopy.near_leaves),
        edges=_by_cell(canopy.energy * canopy.near_leaves),
        leaf_colour=_by_cell(smooth * leaves[..., None]) / cover.clip(1e-6)[..., None],
        colour=np.where(
            (share_kept > 1 - MOSTLY_CLIPPED)[..., None],
            _by_cell(smooth * kept[..., None]) / np.maximum(share_kept, 1e-6)[..., None],
            _by_cell(smooth),
        ),
        clipped=1 - share_kept,
        lamp=lamp,
        outline=np.asarray(outline),
        features=_cell_features(patches),
    )
    # The look is rounded as storage rounds it, so that it is the same after a restart.
    return Look.from_bytes(look.to_bytes(), Detail.of(canopy, patches))


def _by_cell(plane: NDArray[Any]) -> Floats:
    height, width, *depth = plane.shape
    rows = plane.reshape(GRID, height // GRID, width, *depth).mean(axis=1, dtype=np.float32)
    cells: Floats = rows.reshape(GRID, GRID, width // GRID, *depth).mean(axis=2)
    return cells


def _cell_features(patches: Floats) -> Floats:
    with on_one_thread():
        cells = _by_cell(patches) @ _projection()
    return unit(cells)


@cache
def _projection() -> Floats:
    """A fixed random projection. Stored looks depend on it, so it uses RandomState, whose stream never changes."""
    return np.random.RandomState(0).standard_normal((WIDTH, FEATURES)).astype(np.float32)
