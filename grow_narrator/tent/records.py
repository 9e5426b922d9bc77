"""What the tent shows of itself. The command line prints these, and the REST API returns them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from grow_narrator.verdicts.verdict import Status, Verdict

SourceKind = Literal["folder", "http", "rtsp", "usb", "archive", "posted"]
Answer = Literal["fine", "problem", "unsure"]
AlertKind = Literal["opened", "widened", "cleared", "fault", "fault_cleared", "learning", "test"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Prose(Record):
    text: str
    mode: str
    model: str | None = None
    seconds: float = 0
    cached: bool = False
    fallback: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude=None if self.fallback else {"fallback"})


class Reading(Record):
    """One stored verdict. It holds nothing of the shadow classifier."""

    id: int
    camera_id: int | None
    time: datetime
    source: str
    verdict: Verdict
    summary: str
    narration: Prose | None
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


class CameraStatus(Record):
    id: int
    name: str
    kind: SourceKind
    source: str
    """With no password, path or query."""
    crop: str | None
    every_minutes: float
    stage: str
    confirmed: bool
    verdict: Verdict
    """What stands now. Through the night it is the last lit verdict, with its age."""
    summary: str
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
        return 1 if self.fault or self.stale else 3 if self.verdict.status == "healthy" else 2


class ReviewOutcome(Record):
    episode: Episode
    gate_updated: bool
    message: str


class WalkOption(Record):
    id: str
    text: str


class WalkQuestion(Record):
    id: str
    text: str
    options: list[WalkOption]


class WalkStep(Record):
    """The next question, or else the reading that the answers give."""

    question: WalkQuestion | None = None
    reading: Reading | None = None
    causes: list[WalkOption] = []
    """What the grower may confirm afterwards, to keep the photo for training."""
    kept_as_example: bool = False


class GuidePage(Record):
    title: str
    rows: list[tuple[str, str]]


class Event(Record):
    id: int
    kind: Literal["reading", "narration", "alert", "camera", "review"]
    camera_id: int | None
    reading_id: int | None
    title: str | None


class ModelState(Record):
    job: str
    name: str
    state: Literal["waiting", "loading", "ready", "failed"]
    bytes_received: int = 0
    bytes_expected: int = 0
    error: str | None = None
