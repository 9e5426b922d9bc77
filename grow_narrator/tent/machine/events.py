"""What can happen to a camera, and what comes of it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import BaseModel

from grow_narrator.tent.machine.clock import Arrival
from grow_narrator.tent.machine.lamp import Colour, Lamp
from grow_narrator.tent.machine.state import CameraState, Plants, Standing
from grow_narrator.tent.records import AlertKind
from grow_narrator.verdicts.verdict import Reason, Status


@dataclass(frozen=True)
class Finding:
    """What one frame or posted verdict says."""

    status: Status
    changes: tuple[str, ...] = ()
    reason: Reason | None = None
    is_fault: bool = False


@dataclass(frozen=True)
class Sight:
    """What is known of a frame before the health gate has judged it."""

    arrival: Arrival
    unreadable: Reason | None = None
    fingerprint: int = 0
    colour: Colour | None = None
    """The frame's mean colour."""


@dataclass(frozen=True)
class FrameSeen:
    id: int
    sight: Sight
    judged: Finding | None = None
    """The health gate's word, on a frame that it could be given."""
    lasting: tuple[str, ...] = ()
    """The changes that the gate has seen for long enough to raise an alert."""
    reminds_daily: bool = True


@dataclass(frozen=True)
class VerdictPosted:
    id: int
    arrival: Arrival
    finding: Finding


@dataclass(frozen=True)
class GrabFailed:
    pass


@dataclass(frozen=True)
class TimePassed:
    now: float
    longest_silence: float


@dataclass(frozen=True)
class GateChanged:
    """The grower has changed the health gate, with a confirmation, a note or a review."""

    lasting: tuple[str, ...]
    has_baseline: bool | None
    """None for a camera whose verdicts are posted, which has no gate."""
    answers_the_episode: bool = False
    """Whether the grower said that the open episode is explained."""
    confirms: Standing | None = None
    """The latest frame of a new baseline, whose size, colour and lighting are thereby accepted."""
    lamp: Literal["as_before", "will_change", "flips"] = "as_before"


class Memory(BaseModel):
    """What it takes to undo a `GateChanged`."""

    plants: Plants = Plants()
    ended: list[str] = []
    """The changes that it ended."""
    standing_after: int | None = None
    accepted: list[str] = []
    """The faults that it ended."""
    lamp: Lamp | None = None

    @classmethod
    def of(cls, before: CameraState, after: CameraState) -> "Memory":
        return cls(
            plants=before.plants,
            ended=[kind for kind in before.plants.changes if kind not in after.plants.changes],
            standing_after=after.plants.standing.id if after.plants.standing else None,
            accepted=[fault for fault in before.faults if fault not in after.faults],
            lamp=before.lamp if before.lamp != after.lamp else None,
        )


@dataclass(frozen=True)
class Undone:
    memory: Memory
    lasting: tuple[str, ...]
    has_baseline: bool | None


Event = FrameSeen | VerdictPosted | GrabFailed | TimePassed | GateChanged | Undone


class Raised(NamedTuple):
    kind: AlertKind
    fault: str | None = None


@dataclass
class Outcome:
    state: CameraState
    alerts: list[Raised] = field(default_factory=list)
    says: Finding | None = None
    """What to record of this event."""
    time: float | None = None
    """The time to record it under, if it has one of its own."""
    is_current: bool = True
