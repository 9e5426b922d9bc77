"""How one look differs from reference looks. Each signal is a number, and a map of where it comes from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.region import Region
from grow_narrator.vision.camera.detail import GRID
from grow_narrator.vision.camera.look import FEATURES, MOSTLY_CLIPPED, Look
from grow_narrator.vision.heads import on_one_thread

SMALLEST_CANOPY = 0.005
"""This is added to both canopy sizes when they are compared, so that noise on bare soil does not read as a loss."""
ODDEST_CELLS = 6
BACKDROP_CELLS_FROM = 4


class Signal(NamedTuple):
    amount: float
    cells: Floats


def _log_chroma(colours: Floats) -> Floats:
    logs = np.log(colours + 8)
    chroma: Floats = logs - logs.mean(axis=-1, keepdims=True)
    return chroma


def overall_colour(look: Look) -> Floats:
    """The typical cell's colour, as a log gain for each channel."""
    colour: Floats = np.median(_log_chroma(look.colour), axis=(0, 1))
    return colour


def cast(look: Look, reference: Look) -> Floats | None:
    """How the light's colour has changed, as a log gain for each channel. It is None with no backdrop in view."""
    bare = (reference.cover < 0.25) & (np.minimum(reference.colour.max(axis=2), look.colour.max(axis=2)) > 40)
    # A blown-out wall stays white under any cast that only adds light.
    for cells in (bare & (np.maximum(reference.clipped, look.clipped) < MOSTLY_CLIPPED), bare):
        if cells.sum() >= BACKDROP_CELLS_FROM:
            shift: Floats = np.median((_log_chroma(look.colour) - _log_chroma(reference.colour))[cells], axis=0)
            return shift
    return None


def tint(look: Look, references: Sequence[Look]) -> float | None:
    """The strength of the cast on the backdrop, against the most similarly lit reference."""
    return min((float(np.ptp(light)) for other in references if (light := cast(look, other)) is not None), default=None)


def droop(look: Look, references: Sequence[Look]) -> Signal:
    if min(look.size, float(np.median([other.size for other in references]))) < SMALLEST_CANOPY / 2:
        return Signal(0, look.cover)
    usual = float(np.median([other.hang for other in references]))
    excess = (look.upright - usual * look.edges).clip(0)
    return Signal(look.hang - usual, excess)


def growth(look: Look, references: Sequence[Look]) -> Signal:
    """The log of the canopy's size against the references'. The map shows where canopy is missing."""
    usual = np.mean([other.cover for other in references], axis=0)
    # Dim light drops leaves out of the colour mask, so a change in cover counts for half where the backbone's features
    # have not changed.
    distance = 1 - np.max([(other.features * look.features).sum(axis=2) for other in references], axis=0)
    gained = (look.cover - usual) * np.interp(distance, (0.08, 0.2), (0.5, 1))
    amount = float(np.log1p(gained.mean() / (usual.mean() + SMALLEST_CANOPY)))
    return Signal(amount, (-gained).clip(0))


def novelty(look: Look, references: Sequence[Look]) -> Signal:
    """Each cell's distance from the most similar cell in or beside its place, in any reference."""
    known = np.stack([other.features.reshape(-1, FEATURES) for other in references])
    with on_one_thread():
        similarity = (known @ look.features.reshape(-1, FEATURES).T).max(axis=0)
    rows, columns = np.divmod(np.arange(GRID * GRID), GRID)
    beside = np.maximum(np.abs(rows[:, None] - rows), np.abs(columns[:, None] - columns)) <= 1
    distance = 1 - np.where(beside, similarity, -1).max(axis=0)
    return Signal(float(np.sort(distance)[-ODDEST_CELLS:].mean()), distance.reshape(GRID, GRID) ** 2)


def scene_distance(look: Look, references: Sequence[Look]) -> float:
    """The novelty of the typical cell."""
    return float(np.sqrt(np.median(novelty(look, references).cells)))


def region_of(cells: Floats) -> Region:
    """The box around the cells that carry most of a signal."""
    rows, columns = np.nonzero(cells >= 0.4 * cells.max())
    return Region(
        left=float(columns.min()) / len(cells),
        top=float(rows.min()) / len(cells),
        right=float(columns.max() + 1) / len(cells),
        bottom=float(rows.max() + 1) / len(cells),
    )
