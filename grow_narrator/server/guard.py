"""What every request passes through: access, limits, the queue, and the log."""

import asyncio
import logging
import re
import threading
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grow_narrator.chat.screening.screener import IF_ANYONE_IS_HURT
from grow_narrator.server.access import Access
from grow_narrator.server.bodies import MAX_BODY_BYTES, MAX_SMALL_BODY_BYTES, Bodies, announced_size
from grow_narrator.server.failures import describe, error_response
from grow_narrator.server.work import HAS_QUEUE_SLOT, ModelQueue

_WITH_PHOTOS = r"/v1/chat/completions|/api/(?:chat|generate|v1/photos)"
_MESSAGES = r"/v1/chat/completions|/api/(?:chat|generate|v1/ask)"
_QUEUED = re.compile(rf"{_WITH_PHOTOS}|/api/v1/(?:verdicts|ask|replays|walk|cameras/preview|cameras/\d+/check)")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

log = logging.getLogger("grow_narrator.requests")


class Guard:
    def __init__(self, app: ASGIApp, access: Access, work: ModelQueue) -> None:
        self._app = app
        self._access = access
        self._work = work
        self._bodies = Bodies()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await self._admit(scope, receive, send_with_headers)
        except Exception as error:
            response = error_response(scope["path"], *describe(error))
            if not status:
                await response(scope, receive, send_with_headers)
        # Only the route's own pattern is logged: a path or a query can hold anything.
        route = getattr(scope.get("route"), "path", None)
        name, seconds = f"{scope['method'][:8]} {route or '-'}", time.perf_counter() - started
        if route and status < 400 and not route.endswith("/events"):
            self._work.record(name, seconds)
        is_routine = scope["method"] == "GET" and status < 400
        log.log(logging.DEBUG if is_routine else logging.INFO, "%s %d %.0f ms", name, status, 1000 * seconds)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path, work = Headers(scope=scope), scope["path"], self._work
        if denial := self._access.refusal(scope["method"], path, headers, scope["http_version"]):
            raise HTTPException(*denial)
        # A request takes its place in the queue before its body is read, so that many at once cannot fill the memory.
        # If the queue is full, a small chat message is still let in, to be checked for an emergency.
        needs_slot = scope["method"] == "POST" and bool(_QUEUED.fullmatch(path))
        gets_slot = needs_slot and work.queued < work.queue_length
        is_a_message = bool(re.fullmatch(_MESSAGES, path))
        try:
            size = announced_size(headers, MAX_BODY_BYTES if re.fullmatch(_WITH_PHOTOS, path) else MAX_SMALL_BODY_BYTES)
            if needs_slot and not gets_slot and not (is_a_message and size <= MAX_SMALL_BODY_BYTES):
                raise work.queue_is_full()
        except HTTPException as refusal:
            if is_a_message:  # A refused message is never checked for an emergency, so add advice for one.
                refusal.detail += f". {IF_ANYONE_IS_HURT}"
            raise
        HAS_QUEUE_SLOT.set(gets_slot)
        if gets_slot:
            work.queued += 1
        try:
            async with self._bodies.read(receive, size) as body:
                await self._serve(scope, body, receive, send)
        finally:
            if gets_slot:
                work.queued -= 1

    async def _serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        abandoned = threading.Event()
        scope.setdefault("state", {})["abandoned"] = abandoned
        # Ollama's own examples send JSON with curl's form type. The Origin check is what keeps web forms out.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        leaving = asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: abandoned.set())
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await asyncio.shield(leaving)

        try:
            await self._app(scope, receive_again, send)
        finally:
            leaving.cancel()
