"""What a health gate makes of one frame."""

from dataclasses import dataclass, field
from typing import Literal

from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.region import Region
from grow_narrator.verdicts.verdict import Change, Reason
from grow_narrator.vision.camera import signals
from grow_narrator.vision.camera.adjustments import Levels
from grow_narrator.vision.camera.bumps import Shift


@dataclass(frozen=True)
class Judgement:
    status: Literal["healthy", "worth_your_eyes", "learning", "unreadable"]
    changes: tuple[Change, ...] = ()
    reason: Reason | None = None
    is_fault: bool = False
    levels: Levels = field(default_factory=dict)
    evidence: Floats | None = None
    cells: Floats | None = None
    """A map over the grid of where the strongest change is."""
    usual_id: int | None = None
    """A confirmed frame from a like hour."""
    bump: Shift | None = None
    """If set, the caller must line every earlier look up with this frame."""

    @property
    def region(self) -> Region | None:
        return None if self.cells is None else signals.region_of(self.cells)

    @property
    def heat_map(self) -> Floats | None:
        return None if self.cells is None else self.cells / self.cells.max()
