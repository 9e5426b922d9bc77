"""REST: photos and verdicts in, and history, frames and events out."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from fastapi.sse import EventSourceResponse, format_sse_event

from grow_narrator.host.errors import HistoryError, InputError
from grow_narrator.server.context import Abandoned, PathId, Server
from grow_narrator.server.rest.models import Id
from grow_narrator.tent.pictures import View
from grow_narrator.tent.records import Reading
from grow_narrator.verdicts.envelopes import open_envelope
from grow_narrator.verdicts.region import Region
from grow_narrator.verdicts.steps import ChainStep

EVENT_POLL_SECONDS = 0.3
PING_SECONDS = 15
RECONNECT_MS = 3000

router = APIRouter(tags=["readings"])


def _body_of(media_type: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}}


@router.post(
    "/api/v1/photos", status_code=201, openapi_extra=_body_of("image/*", {"type": "string", "format": "binary"})
)
async def post_photo(
    request: Request,
    server: Server,
    abandoned: Abandoned,
    crop: Annotated[str | None, Query(max_length=80)] = None,
    region: Annotated[str | None, Query(description="Cut the photo to left,top,right,bottom, from 0 to 1.")] = None,
    narrate: Annotated[bool, Query(description="If false, ask /api/v1/ask for the narration as a stream.")] = True,
) -> Reading:
    """Check a close-up. The body is the photo itself."""
    photo, part = await request.body(), Region.from_text(region) if region else None
    if photo.startswith(b"--"):
        raise InputError("The body is a form", "Send the photo itself, as with curl --data-binary @leaf.jpg")

    def check() -> Reading:
        reading = server.tent.pictures.check(photo, "upload", crop, part)
        return server.tent.narrations.write_and_store(reading, abandoned) if narrate else reading

    return await server.work.run(abandoned, check)


@router.post(
    "/api/v1/verdicts",
    status_code=201,
    openapi_extra=_body_of("application/json", {"$ref": "#/components/schemas/Verdict"}),
)
async def post_verdict(request: Request, server: Server, abandoned: Abandoned) -> Reading:
    """Store and narrate a verdict from another program.

    Send it as {"id", "verdict"} to have a repeat of the same id stored only once.
    """
    verdict, message_id = open_envelope(await request.body(), server.tent.history.catalogue)
    return await server.work.run(
        abandoned,
        lambda: server.tent.narrations.write_and_store(
            server.tent.post_verdict(verdict, "posted", message_id), abandoned
        ),
    )


@router.get("/api/v1/readings")
def list_readings(
    server: Server,
    camera_id: Id | None = None,
    before: Annotated[int | None, Query(ge=1, le=2**62, description="The last id of the page before.")] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> list[Reading]:
    """One page of the history, newest first."""
    return server.tent.history.readings.page(camera_id, limit, before)


@router.get("/api/v1/readings/{reading_id}")
def get_reading(reading_id: PathId, server: Server) -> Reading:
    return server.tent.narrations.without_waiting(server.tent.history.readings.get(reading_id))


@router.get("/api/v1/readings/{reading_id}/steps")
def get_reading_steps(reading_id: PathId, server: Server) -> list[ChainStep]:
    """Each step of the chain that ran, and what it decided."""
    reading = server.tent.history.readings.get(reading_id)
    return server.tent.steps(reading.verdict, reading.camera_id)


@router.get("/api/v1/readings/{reading_id}/frame", response_class=Response)
def get_frame(reading_id: PathId, server: Server, view: View = "plain") -> Response:
    """The reading's picture, as a JPEG.

    The `marked` view outlines the region, and `heat` dims all but where to look.
    """
    return Response(server.tent.pictures.jpeg(reading_id, view), media_type="image/jpeg")


@router.get("/api/v1/events", response_class=StreamingResponse)
async def follow_events(
    server: Server, last_event_id: Annotated[int | None, Header(ge=0, le=2**62)] = None
) -> StreamingResponse:
    """Server-sent events: reading, narration, alert, camera and review.

    Send `Last-Event-ID` to resume from any of the latest 1,000.
    """
    history = server.tent.history
    start = await run_in_threadpool(history.events.latest_id) if last_event_id is None else last_event_id

    key = server.access.key

    async def events() -> AsyncIterator[bytes]:
        seen, quiet, troubles = start, float(PING_SECONDS), server.duty.troubles()
        # A new key ends the stream, so that whoever held the old one hears no more.
        while not server.closing.is_set() and server.access.key == key:
            # Screens refresh on a ping, so a change in the troubles that /health lists sends one early.
            if (latest := server.duty.troubles()) != troubles or quiet >= PING_SECONDS:
                quiet, troubles = 0, latest
                # Client libraries hide a bare comment, and the `retry` field makes them pass it on.
                yield format_sse_event(comment="ping", retry=RECONNECT_MS)
            try:
                # Events are polled from the history, since other processes write to it too.
                for event in await run_in_threadpool(history.events.after, seen):
                    seen = event.id
                    yield format_sse_event(id=str(event.id), event=event.kind, data_str=event.model_dump_json())
            except HistoryError:
                return
            await asyncio.sleep(EVENT_POLL_SECONDS)
            quiet += EVENT_POLL_SECONDS

    return EventSourceResponse(events())
