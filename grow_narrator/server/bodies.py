"""Reading requests' bodies, under limits on the size and time of each, and on the memory of all together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import Receive

from grow_narrator.narrator.backends.interface import AbandonedError

MAX_BODY_BYTES = 32_000_000
"""The limit for routes that take photos. All others have `MAX_SMALL_BODY_BYTES`."""
MAX_SMALL_BODY_BYTES = 256_000
BODY_SECONDS = 60
LARGE_BODIES_BUDGET_BYTES = 8_000_000
"""The memory shared by all the large bodies being served. A body that is larger than this is served alone."""


def announced_size(headers: Headers, limit: int) -> int:
    """The body's declared size, refused if over `limit`. A chunked body declares none, so it counts as `limit`."""
    size = limit if "transfer-encoding" in headers else int(headers.get("content-length", 0))
    if size > limit:
        raise _too_large(limit)
    return size


class Bodies:
    """Reads request bodies, and keeps the total size of the large ones within `LARGE_BODIES_BUDGET_BYTES`."""

    def __init__(self) -> None:
        self._held = 0
        self._in_line = asyncio.Lock()
        self._room_made = asyncio.Event()

    @asynccontextmanager
    async def read(self, receive: Receive, size: int) -> AsyncIterator[bytes]:
        """Yield the whole body. A large one is left unread until there is room, so waiting costs no memory here."""
        async with self._room_for(size) if size > MAX_SMALL_BODY_BYTES else nullcontext():
            yield await _whole(receive, size)

    @asynccontextmanager
    async def _room_for(self, size: int) -> AsyncIterator[None]:
        async with self._in_line:
            while self._held and self._held + size > LARGE_BODIES_BUDGET_BYTES:
                self._room_made.clear()
                await self._room_made.wait()
            self._held += size
        try:
            yield
        finally:
            self._held -= size
            self._room_made.set()


async def _whole(receive: Receive, limit: int) -> bytes:
    # A single large buffer is returned to the operating system when freed, which a list of small chunks would not be.
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            while True:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise AbandonedError
                body += message.get("body", b"")
                if len(body) > limit:
                    raise _too_large(limit)
                if not message.get("more_body"):
                    return bytes(body)
    except TimeoutError:
        raise HTTPException(408, f"The body took more than {BODY_SECONDS} seconds to arrive") from None


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over this route's limit of {limit:,} bytes. Send a smaller one")
