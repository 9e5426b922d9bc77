"""How far leaves have turned towards yellow, once any change in the light is taken out."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.camera.detail import FINE_GRID, on_fine_grid
from grow_narrator.vision.camera.light import hue_of
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.plant_regions import Cells
from grow_narrator.vision.camera.plant_signals import SMALLEST_PLANT
from grow_narrator.vision.camera.signals import Signal, cast

YELLOWEST_SHARE = 1 / 3
VIVID_FROM = 0.35
AMBER_HUE, YELLOW_HUE, BLUE_GREEN_HUE = 45, 54, 130


class _Hues(NamedTuple):
    logs: Floats
    """The log of each hue's distance from amber, since a pale leaf has little way left to go."""
    cover: Floats
    colours: Floats
    """Each cell's leaf colour with the light taken out, multiplied by its cover."""

    @classmethod
    def of(cls, look: Look, light: Floats, *, in_detail: bool) -> Self:
        if in_detail and (detail := look.detail):
            cover, planes = detail.cover, [detail.red, detail.green, detail.blue]
        else:
            cover = on_fine_grid(look.cover)
            planes = [on_fine_grid(plane) * cover for plane in np.moveaxis(look.leaf_colour, -1, 0)]
        hues = hue_of(colours := np.stack(planes, axis=-1) / light)
        return cls(np.log(np.where(hues > 300, 0, hues).clip(YELLOW_HUE, BLUE_GREEN_HUE) - AMBER_HUE), cover, colours)

    def vividness(self, part: Cells) -> float:
        """From 0 to 1. The hue of a greyish leaf swings with the light, and a yellowed leaf is not grey."""
        colour = self.colours[part].sum(axis=0)
        return min(float(np.ptp(colour) / colour.max()) / VIVID_FROM, 1)

    def means(self, part: Cells) -> Floats:
        """Of the yellowest leaves, which is where fading begins, and of all of them."""
        logs, cover = self.logs[part], self.cover[part]
        order, shares = np.argsort(logs), np.array([YELLOWEST_SHARE, 1], np.float32) * cover.sum()
        taken = np.diff(np.minimum(np.cumsum(cover[order]), shares[:, None]), prepend=0)
        return np.asarray(taken @ logs[order] / shares, np.float32)


class Yellowing:
    """One frame against its references."""

    def __init__(self, look: Look, references: Sequence[Look]) -> None:
        self._pairs: list[tuple[_Hues, _Hues, float]] = []
        # A coloured lamp leaves one channel with little but noise, so hues under it are trusted less.
        self._trust = float(np.sqrt(look.lamp.min() / look.lamp.max()))
        for other in references:
            shift = np.zeros(3, np.float32) if (seen := cast(look, other)) is None else seen
            # An old look may have no detail, and then the two are compared on the coarse grid.
            in_detail = bool(look.detail and other.detail)
            before = _Hues.of(other, other.lamp, in_detail=in_detail)
            now = _Hues.of(look, other.lamp * np.exp(shift), in_detail=in_detail)
            self._pairs.append((before, now, float(np.ptp(shift))))

    def of(self, part: Cells) -> Signal:
        turns = [
            # A cast is never taken out exactly, so its strength is held against the turn.
            (float((before.means(part) - now.means(part)).max()) - doubt, before, now)
            for before, now, doubt in self._pairs
            if min(before.cover[part].sum(), now.cover[part].sum()) >= SMALLEST_PLANT
        ]
        if not turns:
            return Signal(0, np.zeros((FINE_GRID, FINE_GRID), np.float32))
        amount, before, now = sorted(turns, key=lambda turn: turn[0])[(len(turns) - 1) // 2]
        return Signal(
            self._trust * now.vividness(part) * amount, (before.means(part)[1] - now.logs).clip(0) * now.cover * part
        )
