"""What the REST API takes, and the few things that it returns besides the tent's own records."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from grow_narrator.app.warm_up import ModelState
from grow_narrator.server.work import Latency
from grow_narrator.tent.labels import SNOOZE_HOURS
from grow_narrator.tent.records import Answer, Record, Trouble
from grow_narrator.verdicts.region import Region
from grow_narrator.vision.camera.gate import Note

Id = Annotated[int, Field(ge=1, le=2**62)]
Short = Annotated[str, Field(max_length=80)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class CameraChanges(Request):
    """Only the fields that are given change."""

    name: str | None = None
    source: str | None = None
    crop: str | None = None
    every_minutes: float | None = None
    headers: dict[str, str] | None = None
    rotation: int | None = None
    region: Region | None = None


class ReplayRequest(Request):
    folder: str = Field(min_length=1, max_length=2000, pattern=r"^[^\x00]+$", description="On the server's machine.")
    camera: str
    crop: Short | None = None
    healthy_until: date | None = None


class ConfirmRequest(Request):
    closes_episode: bool = Field(False, description="The grower has looked into the open episode, so end it too.")


class NoteRequest(ConfirmRequest):
    note: Note


class UndoNoteRequest(Request):
    note: Note | Literal["confirmed"] | None = Field(None, description="It is refused if the latest note is another.")


class SnoozeRequest(Request):
    hours: float = SNOOZE_HOURS


class ReviewRequest(Request):
    answer: Answer


class UndoRequest(Request):
    episode_id: Id | None = Field(None, description="Left out, it is the latest answer that any client gave.")


class WalkRequest(Request):
    answers: dict[Short, Short] = Field({}, max_length=12, description="All the answers so far, by question id.")
    reading_id: Id | None = Field(None, description="The photo or frame that the grower is looking into.")
    crop: Short | None = None


class CauseRequest(Request):
    cause: Short
    crop: Short | None = None


class AskRequest(Request):
    questions: list[str] = Field(min_length=1, description="The grower's turns, ending with the one to answer.")
    camera_id: Id | None = None
    reading_id: Id | None = None


class NoteChoice(Record):
    id: str
    text: str
    forgets_baseline: bool


class Labels(Record):
    """What a screen offers the grower."""

    notes: list[NoteChoice]
    review_answers: dict[str, str]
    episode_question: str = Field(description="To ask before a note or a confirmation, while `problem` is true.")
    episode_answers: dict[str, str]
    suggested_questions: list[str]
    snooze_hours: float


class Health(Record):
    status: Literal["ok", "starting", "degraded"]
    version: str
    watching: bool = Field(description="Whether this process is the one that watches the cameras.")
    troubles: list[Trouble] = Field(description="What keeps cameras unwatched or alerts undelivered, in any process.")
    queued: int
    limits: dict[str, int]
    models: list[ModelState]
    latency: dict[str, Latency]
    """Response times for each route, over its latest 200 requests."""


class ErrorDetail(Record):
    message: str
    type: str
    code: str
    param: None = None


class Failure(Record):
    error: ErrorDetail
