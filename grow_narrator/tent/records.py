"""Records of cameras and their history. The command line prints these, and the REST API returns them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, computed_field

from grow_narrator.tent.labels import OTHER_STATUS_SIGN, STATUS_SIGNS, age_in_words, undo_label
from grow_narrator.verdicts.verdict import FLAGGED, Status, Verdict
from grow_narrator.verdicts.walk_key import WalkOption, WalkQuestion

SourceKind = Literal["folder", "http", "rtsp", "usb", "rpicam", "archive", "posted"]
Answer = Literal["fine", "problem", "unsure"]
AlertKind = Literal["opened", "widened", "cleared", "fault", "fault_cleared", "learning", "test"]


def now() -> datetime:
    return datetime.now().astimezone()


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class StoredNarration(Record):
    """The text that puts a reading's verdict into words, and how it was written."""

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
    """One stored verdict, with its narration. The shadow classifier's untrusted scores are left out."""

    id: int
    camera_id: int | None
    time: datetime
    source: str
    narration: StoredNarration | None
    """None until it is written, since the verdict is stored first."""
    has_frame: bool
    has_heat_map: bool
    usual_id: int | None
    """A confirmed healthy reading from a similar time of the plant's day, to show beside this one."""
    episode_id: int | None


class Alert(Record):
    id: str
    """The same on every delivery, so that a receiver can drop a duplicate."""
    kind: AlertKind
    camera_id: int
    camera: str
    reading_id: int
    time: datetime
    title: str
    fault: str | None = None
    """Which fault it is about, such as `no_picture` or `lamp_off`."""


class Trouble(Record):
    """Something that keeps cameras unwatched or alerts undelivered."""

    about: str
    """`watching`, or a channel's name."""
    message: str


class Episode(Record):
    """One change in a camera's plants, or one camera fault, from its first frame until it clears."""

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
    """A camera's current state. Through the night, its verdict is that of the last lit frame, with its age."""

    id: int
    name: str
    kind: SourceKind
    is_live: bool
    """Whether it is read on a schedule, and can be checked now."""
    has_own_gate: bool
    """False for a camera whose verdicts are posted. It has no baseline, and takes no notes."""
    source: str
    """Where the frames come from. A URL is shown without its password, path or query."""
    crop: str | None
    every_minutes: float
    stage: str
    confirmed: bool
    narration: str
    reading: Reading | None
    """The frame to show, which `age_seconds` is the age of. A camera that has gone quiet keeps its last one."""
    age_seconds: float | None
    stale: bool
    problem: bool | None
    """Whether the plants have a problem, or None when the camera cannot tell."""
    fault: str | None
    """The one of `faults` that matters most."""
    faults: list[str]
    notice: str
    """Fixed sentences on what `verdict` does not state, such as another fault. `narration` ends with them."""
    snoozed_until: datetime | None
    undoable_note: str | None
    """The latest note, or `confirmed`, while it can be taken back."""
    recent: list[Status]
    """The statuses of the latest readings, oldest first."""

    @computed_field
    @property
    def age(self) -> str:
        return age_in_words(self.age_seconds)

    @computed_field
    @property
    def undo_label(self) -> str | None:
        return self.undoable_note and undo_label(self.undoable_note)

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
        """A sort key: 0 for a plant problem, 1 for a fault or a stale reading, 3 for healthy, and 2 otherwise."""
        if self.problem or self.verdict.is_flagged:
            return 0
        if self.fault or self.stale:
            return 1
        return 3 if self.verdict.status == "healthy" else 2


class CameraTrial(Record):
    """What came of asking a camera for one picture."""

    worked: bool
    message: str


class AddedCamera(CameraStatus):
    trial: CameraTrial


class ReviewOutcome(Record):
    """The result of answering an episode, and whether the camera's health gate learned from the answer."""

    episode: Episode
    gate_updated: bool
    message: str


class WalkStep(Record):
    """One step of a walk-through: the next question, or else the reading that the answers lead to."""

    question: WalkQuestion | None = None
    reading: Reading | None = None
    causes: list[WalkOption] = []
    """What the grower may confirm afterwards, to keep the photo for training."""
    kept_as_example: bool = False


class Event(Record):
    """One change to the history, such as a new reading or alert."""

    id: int
    kind: Literal["reading", "narration", "alert", "camera", "review"]
    camera_id: int | None
    reading_id: int | None
    title: str | None
