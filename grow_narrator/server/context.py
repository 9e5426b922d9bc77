"""What the routes share."""

import threading
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from fastapi.concurrency import run_in_threadpool

from grow_narrator.app.warm_up import WarmUp
from grow_narrator.chat.replies import Chat
from grow_narrator.chat.state import Turn
from grow_narrator.guide.pages import Guide
from grow_narrator.narrator.checking.mentions import MentionFinder
from grow_narrator.server.access import Access
from grow_narrator.server.work import HAS_QUEUE_SLOT, ModelQueue
from grow_narrator.tent.tent import Tent
from grow_narrator.tent.watching.duty import Duty

MODEL = "grow-narrator"
"""The model name that chat clients are shown."""


@dataclass(frozen=True)
class Context:
    tent: Tent
    chat: Chat
    guide: Guide
    finder: MentionFinder
    work: ModelQueue
    access: Access
    warm_up: WarmUp
    instance: str
    duty: Duty
    closing: threading.Event = field(default_factory=threading.Event)

    async def reply(
        self, turns: Sequence[Turn], abandoned: threading.Event, **subject: int | None
    ) -> AsyncIterator[str]:
        """Stream the reply to a chat. An emergency skips the queue, and is answered even when the queue is full."""
        if emergency := await run_in_threadpool(self.chat.emergency_reply, turns):
            return at_once(emergency)
        if not HAS_QUEUE_SLOT.get():
            raise self.work.queue_is_full()
        return await self.work.stream(abandoned, lambda send: self.chat.reply(turns, send, abandoned, **subject))


async def at_once(text: str) -> AsyncIterator[str]:
    yield text


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


async def _abandoned(request: Request) -> threading.Event:
    event: threading.Event = request.state.abandoned
    return event


async def needs_key(request: Request) -> None:
    """Require the key even on loopback, since a camera's source makes the server read a folder or fetch a URL."""
    if not (await _context(request)).access.has_key(request.headers):
        raise HTTPException(401, "Changing cameras needs the server's key. `narrator serve --show-key` prints it")


Server = Annotated[Context, Depends(_context)]
Abandoned = Annotated[threading.Event, Depends(_abandoned)]
"""An event that is set when the client disconnects, so that work on its request can stop."""
PathId = Annotated[int, Path(ge=1, le=2**62)]
