"""What the tent shows of itself. The command line prints these, and the REST API returns them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, computed_field

from grow_narrator.tent.labels import OTHER_STATUS_SIGN, STATUS_SIGNS, age_in_words
from grow_narrator.verdicts.verdict import FLAGGED, Status, Verdict
from grow_narrator.verdicts.walk_key import WalkOption, WalkQuestion

SourceKind = Literal["folder", "http", "rtsp", "usb", "archive", "posted"]
Answer = Literal["fine", "problem", "unsure"]
AlertKind = Literal["opened", "widened", "cleared", "fault", "fault_cleared", "learning", "test"]


def now() -> datetime:
    return datetime.now().astimezone()


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class StoredNarration(Record):
    text: str
    mode: str
    model: str | None = None
    seconds: float = 0
    cached: bool = False
    fallback: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude=None if self.fallback else {"fallback"})


class ShownVerdict(Record):
    """A verdict, with what a screen needs in order to show it."""

    verdict: Verdict
    summary: str

    @computed_field
    @property
    def sign(self) -> str:
        """One character that tells the status without colour."""
        return STATUS_SIGNS.get(self.verdict.status, OTHER_STATUS_SIGN)

    @computed_field
    @property
    def is_flagged(self) -> bool:
        return self.verdict.is_flagged

    @computed_field
    @property
    def is_settled(self) -> bool:
        """False when the walk-through is worth offering."""
        return self.verdict.is_settled


class Reading(ShownVerdict):
    """One stored verdict. It holds nothing of the shadow classifier."""

    id: int
    camera_id: int | None
    time: datetime
    source: str
    narration: StoredNarration | None
    """The verdict is stored first, and prose follows."""
    has_frame: bool
    has_heat_map: bool
    usual_id: int | None
    """A confirmed healthy reading at a like hour, to stand beside this one."""
    episode_id: int | None


class Alert(Record):
    id: str
    """Stable, so that a receiver can drop a second delivery."""
    kind: AlertKind
    camera_id: int
    camera: str
    reading_id: int
    time: datetime
    title: str


class Trouble(Record):
    """Something that keeps cameras unwatched or alerts undelivered."""

    about: str
    """`watching`, or a channel's name."""
    message: str


class Episode(Record):
    id: int
    camera_id: int
    camera: str
    kind: Literal["plant", "fault"]
    summary: str
    opened: datetime
    closed: datetime | None
    frames: int
    reading_id: int
    """The frame on which the change was strongest."""
    usual_id: int | None
    answer: Answer | None


class CameraStatus(ShownVerdict):
    """What a camera says now. Through the night, its verdict is the last lit one, with its age."""

    id: int
    name: str
    kind: SourceKind
    is_live: bool
    """Whether it is read on a schedule, and can be checked now."""
    has_own_gate: bool
    """False for a camera whose verdicts are posted. It has no baseline, and takes no notes."""
    source: str
    """With no password, path or query."""
    crop: str | None
    every_minutes: float
    stage: str
    confirmed: bool
    narration: str
    reading: Reading | None
    """The reading that `verdict` comes from."""
    age_seconds: float | None
    stale: bool
    problem: bool | None
    """Null when the camera cannot tell."""
    fault: str | None
    snoozed_until: datetime | None
    recent: list[Status]
    """The latest readings, oldest first."""

    @computed_field
    @property
    def age(self) -> str:
        return age_in_words(self.age_seconds)

    @computed_field
    @property
    def recently_flagged(self) -> int:
        """How many of `recent` were flagged."""
        return sum(status in FLAGGED for status in self.recent)

    @property
    def needs_a_look(self) -> bool:
        return self.attention <= 1

    @property
    def is_quiet(self) -> bool:
        return self.attention == 3

    @property
    def attention(self) -> int:
        """Lower comes first."""
        if self.problem or self.verdict.is_flagged:
            return 0
        if self.fault or self.stale:
            return 1
        return 3 if self.verdict.status == "healthy" else 2


class ReviewOutcome(Record):
    episode: Episode
    gate_updated: bool
    message: str


class WalkStep(Record):
    """The next question, or else the reading that the answers give."""

    question: WalkQuestion | None = None
    reading: Reading | None = None
    causes: list[WalkOption] = []
    """What the grower may confirm afterwards, to keep the photo for training."""
    kept_as_example: bool = False


class Event(Record):
    id: int
    kind: Literal["reading", "narration", "alert", "camera", "review"]
    camera_id: int | None
    reading_id: int | None
    title: str | None
