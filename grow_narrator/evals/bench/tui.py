"""The TUI, in a real pseudo-terminal: from its start to its first screen, and from a key to the screen's answer."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from grow_narrator.evals.bench.server import our_server
from grow_narrator.evals.bench.tent import confirmed_camera
from grow_narrator.evals.bench.timing import NARRATOR, Bench, Figures, ms, over_floor, scratch_home
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.verdicts.host.errors import ModelError

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Grow Narrator")
Empty().run()
"""
_DOWN, _UP, _LEFT = b"\x1b[B", b"\x1b[A", b"\x1b[D"


class _Terminal:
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
def _in_a_terminal(command: Sequence[str]) -> Iterator[_Terminal]:
    keyboard, screen = pty.openpty()
    fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    environment = os.environ | {"TERM": "xterm-256color", "NARRATOR_PICTURES": "blocks"}
    with subprocess.Popen(command, stdin=screen, stdout=screen, stderr=screen, env=environment) as process:
        try:
            yield _Terminal(keyboard)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(screen)


def _first_screen(*command: str) -> float:
    started = time.perf_counter()
    with _in_a_terminal(command) as terminal:
        terminal.seconds_until(b"Grow Narrator")
        return time.perf_counter() - started


def bench_tui(bench: Bench) -> Figures:
    figures: Figures = {}
    with scratch_home(bench), our_server("--no-cache") as (http, _):
        figures["first_screen"] = over_floor(
            lambda: _first_screen(*NARRATOR, "tui"),
            lambda: _first_screen(sys.executable, "-c", _EMPTY_APP),
            bench.rounds,
        )
        tent, stop = Narrator().tent, threading.Event()

        def keep_the_model_writing() -> None:
            while not stop.is_set():
                http.post("/api/v1/ask", json={"questions": [""]})

        for total in (2, 16):
            for number in range(len(tent.history.cameras.all()), total):
                confirmed_camera(tent, f"Tent {number:02}", wilts=number == 0)
            with _in_a_terminal((*NARRATOR, "tui")) as terminal:
                cards = terminal.seconds_until(b"Tent 01")
                stop.clear()
                (writer := threading.Thread(target=keep_the_model_writing)).start()
                try:
                    keys = _key_times(terminal, bench.rounds)
                finally:
                    stop.set()
                    writer.join()
            row = {f"{name}_median": ms(times) for name, times in keys.items()}
            figures[f"{total}_cameras_while_the_model_writes_ms"] = row | {
                "slowest_key": round(1000 * max(map(max, keys.values()))),
                "start_to_cards": round(1000 * cards),
            }
    return figures


def _key_times(terminal: _Terminal, rounds: int) -> dict[str, list[float]]:
    def press(key: bytes, shown: bytes) -> float:
        terminal.settle()
        return terminal.seconds_until(shown, key)

    times = {"select": [press(key, "┏".encode()) for key in (_DOWN, _UP) * rounds]}
    press(b"\r", b"Verdict JSON")
    times["timeline"] = [press(_LEFT, b"PAST") for _ in range(6)]
    press(b"i", b"Chat about")
    return times | {"typing": [press(b"z", b"z") for _ in range(rounds)]}
