"""Keeping a large picture from filling a small board's memory."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_one_at_a_time = threading.Lock()


@contextmanager
def using_much_memory() -> Iterator[None]:
    """One thread at a time, and what was used goes back to the system, which glibc would not do by itself."""
    with _one_at_a_time:
        try:
            yield
        finally:
            with suppress(AttributeError):
                ctypes.CDLL(None).malloc_trim(0)
