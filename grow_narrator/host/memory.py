"""Keeping a long-running process small."""

import ctypes
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def give_back_freed_memory() -> None:
    """Left alone, glibc raises both thresholds after a large picture, and then keeps up to 64 MB for each thread."""
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**20)
        mallopt(_M_TRIM_THRESHOLD, 4 * 2**20)
        mallopt(_M_ARENA_MAX, 2)  # Decoders' short-lived threads would each leave a heap behind.
