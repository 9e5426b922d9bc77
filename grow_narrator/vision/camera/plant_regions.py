"""Finding the plants in a camera's confirmed frames, and giving each the part of the frame that is nearest to it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grow_narrator.host.vectors import Floats

MOST_PLANTS = 8
CANOPY_FROM = 0.04
NECK_BELOW = 0.45
"""Two patches of canopy are two plants if the cover between them falls below this share of the thinner one's."""
SMALLEST_SHARE, SMALLEST_CELLS = 0.2, 1.2
"""A patch with less leaf than this share of the largest, or than this many cells, is too slight to judge alone."""
CLOSED_CANOPY_FROM = 0.14
"""A patch that covers more of the frame than this is probably several plants that touch, and is judged in parts."""

Cells = NDArray[np.bool_]


class FoundPlants(NamedTuple):
    owners: NDArray[np.intp]
    """For each cell, the number of its plant, from 0."""
    is_closed_canopy: bool = False
    """Whether plants touch, so that the borders between them are only guessed."""


def find_plants(cover: Floats, size: tuple[int, int]) -> FoundPlants:
    """`size` is the frame's width and height."""
    patches = _joined_where_they_interleave(_patches(_softened(cover, size[1] / size[0])), cover)
    patches = sorted(patches, key=lambda patch: -cover[patch].sum())
    apart = len(patches)
    while patches and len(patches) < MOST_PLANTS and (cover * patches[0]).mean() > CLOSED_CANOPY_FROM:
        patches = sorted([*patches[1:], *_halves(patches[0], cover)], key=lambda patch: -cover[patch].sum())
    is_closed_canopy = len(patches) > apart
    largest = cover[patches[0]].sum() if patches else 0
    patches = [patch for patch in patches if cover[patch].sum() >= max(SMALLEST_SHARE * largest, SMALLEST_CELLS)]
    if not patches:
        return FoundPlants(np.zeros(cover.shape, np.intp))
    everywhere = np.argwhere(np.ones_like(cover))
    distances = [
        ((everywhere[:, None] - np.argwhere(patch)) ** 2).sum(axis=2).min(axis=1) for patch in patches[:MOST_PLANTS]
    ]
    return FoundPlants(np.argmin(distances, axis=0).reshape(cover.shape), is_closed_canopy)


def _softened(cover: Floats, height_to_width: float) -> Floats:
    """Blurred more down than across, since the tiers of a plant seen from the side have gaps between them."""

    def blur(sigma: float) -> Floats:
        places = np.arange(len(cover))
        weights = np.exp(-0.5 * ((places[:, None] - places) / sigma) ** 2)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)

    return blur(2) @ cover @ blur(max(height_to_width, 0.6)).T


def _patches(cover: Floats) -> list[Cells]:
    """Flood the cover from its peaks down, and join two patches unless they meet at a narrow neck."""
    owners, peaks = np.full(cover.shape, -1), list[float]()
    for index in np.argsort(-cover, axis=None):
        row, column = divmod(int(index), cover.shape[1])
        if (level := cover[row, column]) < CANOPY_FROM:
            break
        beside = sorted(set(owners[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].ravel().tolist()) - {-1})
        if not beside:
            beside = [len(peaks)]
            peaks.append(float(level))
        owners[row, column] = beside[0]
        for other in beside[1:]:
            if level > NECK_BELOW * peaks[other]:
                owners[owners == other] = beside[0]
    return [owners == owner for owner in np.unique(owners) if owner >= 0]


def _joined_where_they_interleave(patches: list[Cells], cover: Floats) -> list[Cells]:
    """The leaves of one open plant have necks between them too, but the boxes around them overlap."""

    def box(patch: Cells) -> Cells:
        leaves = patch & (cover >= 0.25 * cover[patch].max())
        rows, columns = np.flatnonzero(leaves.any(axis=1)), np.flatnonzero(leaves.any(axis=0))
        inside = np.zeros_like(patch)
        inside[rows[0] : rows[-1] + 2, columns[0] : columns[-1] + 1] = True
        return inside

    joined: list[Cells] = []
    for patch in patches:
        while overlapping := [place for place, other in enumerate(joined) if (box(patch) & box(other)).any()]:
            patch = patch | joined.pop(overlapping[0])
        joined.append(patch)
    return joined


def _halves(patch: Cells, cover: Floats) -> tuple[Cells, Cells]:
    """The patch cut across its longer side, with half of its canopy in each part."""
    rows, columns = np.mgrid[: len(patch), : len(patch)]
    places = rows if rows[patch].std() > columns[patch].std() else columns
    totals = np.cumsum(np.bincount(places[patch], cover[patch]))
    is_first = places <= np.searchsorted(totals, totals[-1] / 2)
    return patch & is_first, patch & ~is_first
