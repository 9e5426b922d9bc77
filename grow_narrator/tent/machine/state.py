"""What is remembered about a camera between events."""

from pydantic import BaseModel

from grow_narrator.tent.machine.clock import Clock
from grow_narrator.tent.machine.lamp import Lamp
from grow_narrator.verdicts.verdict import Status


class Standing(BaseModel, frozen=True):
    """The reading that says how the plants are. It lasts through nights and faults."""

    id: int
    taken: float
    status: Status


class Plants(BaseModel):
    standing: Standing | None = None
    changes: list[str] = []
    """What is wrong now. An episode is open for as long as this holds anything."""
    alerted: list[str] = []
    """Everything that the open episode has held."""
    held: list[str] = []
    """Changes that frames can no longer clear, because their reference has gone. Only the grower can end them."""


class Darkness(BaseModel):
    """An unbroken run of unreadable frames."""

    since: float
    frames: int = 0
    reason: str
    reason_since: float


class Sameness(BaseModel):
    """An unbroken run of frames with the same pixels."""

    fingerprint: int = 0
    since: float = 0
    frames: int = 0


class CameraState(BaseModel):
    """Hours here are on the camera's own clock, `clock.hour`."""

    plants: Plants = Plants()
    faults: list[str] = []
    """What is wrong with the camera or its lamp, oldest first. None of it changes `plants`."""
    clock: Clock = Clock()
    lamp: Lamp = Lamp()
    latest_id: int | None = None
    """The latest frame or posted verdict, readable or not."""
    lights_on: float | None = None
    last_lit: float | None = None
    darkness: Darkness | None = None
    sameness: Sameness = Sameness()
    flaws: list[str] = []
    """For each of the latest lit frames, `smeared`, `banded`, or nothing."""
    failures: int = 0
    reminded: float | None = None
    """When the grower was last asked to confirm a baseline."""
    snoozed: tuple[float, float] | None = None
    """The start and end of a snooze, as Unix times."""
    scanned_to: float | None = None
    """For a folder, the Unix time up to which changed files have been seen."""
    replayed_until: str | None = None
    """For an archive, the --healthy-until date at which its baseline was confirmed."""

    def is_snoozed(self, now: float) -> bool:
        """Whether `now` is within the snooze. Its start is checked too, or a clock set back would prolong it."""
        return bool(self.snoozed and self.snoozed[0] - 60 <= now < self.snoozed[1])
