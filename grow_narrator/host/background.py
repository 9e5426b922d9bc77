"""What `watch` and `serve` need to run for months: jobs in threads, signals, and giving memory back."""

import ctypes
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import FrameType
from typing import Self

from grow_narrator.host.errors import NarratorError, describe_failure

Job = Callable[[threading.Event], None]
"""A function that keeps working until the event that it is given is set."""

PATIENCE_SECONDS = 30
RESTART_SECONDS = 3

log = logging.getLogger(__name__)

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def on_ending(handler: Callable[[int, FrameType | None], object]) -> None:
    """Call `handler` on Ctrl-C, a service manager's stop, or a closed terminal (except under `nohup`)."""
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handler)


class Background:
    """Runs each job in its own thread. A job that fails is started again, and does not affect the others."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._stop = threading.Event()
        self._threads = [threading.Thread(target=self._keep_running, args=(job,), daemon=True) for job in jobs]
        self._failure: tuple[float, str] | None = None

    @property
    def trouble(self) -> str | None:
        """Why a job failed in the last few seconds, or None. It stays set while the job keeps failing."""
        failed_at, cause = self._failure or (0, None)
        return cause if time.monotonic() - failed_at < 4 * RESTART_SECONDS else None

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        give_up = time.monotonic() + PATIENCE_SECONDS
        for thread in self._threads:
            thread.join(max(give_up - time.monotonic(), 0))

    def _keep_running(self, job: Job) -> None:
        while not self._stop.is_set():
            try:
                job(self._stop)
            except Exception as error:
                cause = describe_failure(error)
                if cause != self.trouble:
                    log.warning("%s", cause, exc_info=not isinstance(error, NarratorError))
                self._failure = time.monotonic(), cause
            self._stop.wait(RESTART_SECONDS)


def give_back_freed_memory() -> None:
    """Make glibc return freed memory to the system.

    By default it raises its mmap and trim thresholds after a large picture, and then keeps up to 64 MB per thread.
    """
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**20)
        mallopt(_M_TRIM_THRESHOLD, 4 * 2**20)
        mallopt(_M_ARENA_MAX, 2)  # Decoders' short-lived threads would each leave a heap behind.
