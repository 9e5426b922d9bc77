"""REST: questions, review, the walk-through, the guide, and the labels for them."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from grow_narrator.chat.replies import SUGGESTED_QUESTIONS
from grow_narrator.chat.state import Turn
from grow_narrator.guide.pages import GuidePage
from grow_narrator.server.context import Abandoned, PathId, Server
from grow_narrator.server.failures import json_lines
from grow_narrator.server.rest.models import (
    AskRequest,
    CauseRequest,
    Id,
    Labels,
    NoteChoice,
    ReviewRequest,
    UndoRequest,
    WalkRequest,
)
from grow_narrator.tent.labels import EPISODE_ANSWERS, EPISODE_QUESTION, NOTES, REVIEW_ANSWERS, SNOOZE_HOURS
from grow_narrator.tent.records import Episode, ReviewOutcome, WalkStep

router = APIRouter(tags=["grower"])


@router.get("/api/v1/labels")
async def labels() -> Labels:
    """The notes, review answers and suggested questions that a screen offers."""
    return Labels(
        notes=[NoteChoice(id=note, **label._asdict()) for note, label in NOTES.items()],
        review_answers=REVIEW_ANSWERS,
        episode_question=EPISODE_QUESTION,
        episode_answers=EPISODE_ANSWERS,
        suggested_questions=list(SUGGESTED_QUESTIONS),
        snooze_hours=SNOOZE_HOURS,
    )


@router.post("/api/v1/ask", response_class=StreamingResponse)
async def ask(request: AskRequest, server: Server, abandoned: Abandoned) -> StreamingResponse:
    """Answer a question. An empty question asks for the narration.

    The reply is JSON Lines: {"text"} for each piece of the answer, already checked, and then {"done": true}.
    """
    turns = [Turn(question) for question in request.questions]
    pieces = await server.reply(turns, abandoned, camera_id=request.camera_id, reading_id=request.reading_id)
    return json_lines({"text": piece} async for piece in pieces)


@router.get("/api/v1/episodes")
def list_episodes(
    server: Server, camera_id: Id | None = None, limit: Annotated[int, Query(ge=1, le=500)] = 50
) -> list[Episode]:
    """List episodes, newest first. An episode is a period in which a camera saw a change or had a fault."""
    return server.tent.history.episodes.latest(camera_id, limit)


@router.get("/api/v1/review")
def review_queue(server: Server, camera_id: Id | None = None) -> list[Episode]:
    """List the episodes that await review: open ones first, and then those that an answer would teach most about."""
    return server.tent.reviews.queue(camera_id)


@router.post("/api/v1/episodes/{episode_id}/review")
def review(episode_id: PathId, request: ReviewRequest, server: Server) -> ReviewOutcome:
    return server.tent.reviews.answer(episode_id, request.answer)


@router.post("/api/v1/review/undo")
def undo_review(server: Server, request: UndoRequest | None = None) -> Episode:
    """Take back an episode's latest answer, and whatever the camera learned from it."""
    return server.tent.reviews.undo(request.episode_id if request else None)


@router.post("/api/v1/walk")
async def walk(request: WalkRequest, server: Server, abandoned: Abandoned) -> WalkStep:
    """Send all the walk-through's answers so far. Returns the next question or, after the last, the reading."""
    return await server.work.run(
        abandoned, lambda: server.tent.walk_throughs.step(request.answers, request.reading_id, request.crop, abandoned)
    )


@router.post("/api/v1/readings/{reading_id}/cause", status_code=204)
def confirm_cause(reading_id: PathId, request: CauseRequest, server: Server) -> None:
    """Confirm a cause that you have checked. The reading's picture is kept as a training example."""
    server.tent.walk_throughs.confirm_cause(reading_id, request.cause, request.crop)


@router.get("/api/v1/guide")
def guide(
    server: Server,
    name: Annotated[str, Query(max_length=200)] = "",
    crop: Annotated[str | None, Query(max_length=80)] = None,
) -> list[GuidePage]:
    """Reference text on a condition, family or crop. It says nothing about any plant."""
    return server.guide.look_up(name, crop)
