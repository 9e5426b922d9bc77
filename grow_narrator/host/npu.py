"""The RK3588's NPU: whether there is one, and the one lock that every use of it holds."""

import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grow_narrator.host.errors import ModelError

WAIT_SECONDS = 180
_in_this_process = threading.Lock()


def system_file(path: str) -> str | None:
    """The text of a file in /proc or /sys, or None. NARRATOR_SYSROOT says where a container mounts the host's."""
    with suppress(OSError):
        content = (Path(os.environ.get("NARRATOR_SYSROOT", "/")) / path.lstrip("/")).read_bytes()
        return content.decode(errors="replace").replace("\0", " ").strip()
    return None


def is_rk3588() -> bool:
    return "rk3588" in (system_file("/proc/device-tree/compatible") or "")


def board_name() -> str:
    return system_file("/proc/device-tree/model") or platform.machine()


def driver_version() -> str | None:
    found = system_file("/sys/module/rknpu/version") or system_file("/sys/kernel/debug/rknpu/version")
    return found and found.rpartition("v")[2].strip()


def big_cores() -> set[int]:
    """The fastest kind of core that this process may use, or none if all are alike."""
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else set()
    capacity = {core: int(system_file(f"/sys/devices/system/cpu/cpu{core}/cpu_capacity") or 0) for core in usable}
    big = {core for core, speed in capacity.items() if speed >= 0.8 * max(capacity.values())}
    return big if big != usable else set()


@contextmanager
def npu_lock() -> Iterator[None]:
    """Hold the NPU, against all users and processes, since running RKNN and RKLLM at once can freeze the board."""
    import fcntl

    shared = Path("/run/lock") if os.access("/run/lock", os.W_OK) else Path("/tmp")
    path = shared / "grow-narrator-npu.lock"
    with _in_this_process:
        try:
            # The file is opened read-only, and created only if missing, since it may belong to another user.
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | (0 if path.exists() else os.O_CREAT), 0o644)
        except OSError as error:
            raise ModelError(f"Cannot open the NPU lock {path}: {error.strerror}", "Remove that file.") from error
        try:
            with suppress(OSError):
                os.fchmod(descriptor, 0o644)
            give_up = time.monotonic() + WAIT_SECONDS
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > give_up:
                    raise ModelError(f"The NPU has been busy for {WAIT_SECONDS} seconds", "Stop whatever is using it.")
                time.sleep(0.005)
            yield
        finally:
            os.close(descriptor)
