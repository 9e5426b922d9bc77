"""A real pseudo-terminal, to time a program from outside."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from grow_narrator.host.errors import ModelError


class Terminal:
    def __init__(self, keyboard: int) -> None:
        self._keyboard = keyboard

    def seconds_until(self, shown: bytes, key: bytes = b"") -> float:
        started, output = time.perf_counter(), b""
        os.write(self._keyboard, key)
        while shown not in output:
            if not select.select([self._keyboard], [], [], 60)[0]:
                raise ModelError(f"The TUI never showed {shown!r}", "Nothing was timed.")
            output += os.read(self._keyboard, 1 << 16)
        return time.perf_counter() - started

    def settle(self) -> None:
        while select.select([self._keyboard], [], [], 0.2)[0]:
            os.read(self._keyboard, 1 << 16)


@contextmanager
def in_a_terminal(command: Sequence[str]) -> Iterator[Terminal]:
    keyboard, screen = pty.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "NARRATOR_PICTURES": "blocks"}
    with subprocess.Popen(command, stdin=screen, stdout=screen, stderr=screen, env=environment) as process:
        try:
            yield Terminal(keyboard)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(screen)
