"""The one worker that uses the models, and the figures on how long requests take."""

import asyncio
import threading
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

from pydantic import BaseModel
from starlette.exceptions import HTTPException

from grow_narrator.narrator.backends.interface import AbandonedError
from grow_narrator.narrator.narration import OnText

Result = TypeVar("Result")

HAS_QUEUE_SLOT = ContextVar("has_a_place", default=True)
"""Whether this request has a place in the queue.

A chat message that arrives when the queue is full has none, and is let in only to be checked for an emergency.
"""


class Latency(BaseModel, frozen=True):
    requests: int
    median_ms: float
    p95_ms: float


class ModelQueue:
    """Runs jobs one at a time on the models' thread, and holds the count of queued requests and their timings."""

    def __init__(self, queue_length: int) -> None:
        self.queue_length = queue_length
        self.queued = 0
        self._worker = ThreadPoolExecutor(1, "model")
        self._seconds: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=200))

    def queue_is_full(self) -> HTTPException:
        return HTTPException(429, f"The queue is full, with {self.queue_length} requests. Try again shortly")

    async def run(self, abandoned: threading.Event, job: Callable[[], Result]) -> Result:
        def unless_abandoned() -> Result:
            if abandoned.is_set():
                raise AbandonedError
            return job()

        return await asyncio.get_running_loop().run_in_executor(self._worker, unless_abandoned)

    async def stream(self, abandoned: threading.Event, job: Callable[[OnText], None]) -> AsyncIterator[str]:
        """Run `job` and stream its text. This waits for the first piece, so that an early error gets its own status."""
        loop, pieces = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def send(piece: str) -> None:
            loop.call_soon_threadsafe(pieces.put_nowait, piece)

        def finished(task: "asyncio.Task[None]") -> None:
            if not task.cancelled():
                # Retrieve the error, or asyncio would log it when the client has left without awaiting it.
                task.exception()
            pieces.put_nowait(None)

        task = asyncio.create_task(self.run(abandoned, lambda: job(send)))
        task.add_done_callback(finished)

        async def from_first(piece: str | None) -> AsyncIterator[str]:
            while piece is not None:
                yield piece
                piece = await pieces.get()
            await task

        if (first := await pieces.get()) is None:
            await task
        return from_first(first)

    def record(self, route: str, seconds: float) -> None:
        self._seconds[route].append(seconds)

    def latency(self) -> dict[str, Latency]:
        def summary(times: list[float]) -> Latency:
            median, high = (round(1000 * times[int(share * len(times))], 1) for share in (0.5, 0.95))
            return Latency(requests=len(times), median_ms=median, p95_ms=high)

        return {route: summary(sorted(times)) for route, times in self._seconds.items()}
