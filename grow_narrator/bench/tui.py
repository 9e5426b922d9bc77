"""The TUI: from its start to its first screen, from a key to the screen's answer, and from a photo to its reading."""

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

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import A_WEEK, FIVE_YEARS, SIZES, camera_sized, confirmed_camera, lengthen_history
from grow_narrator.bench.servers import our_server
from grow_narrator.bench.timing import NARRATOR, Bench, Figures, ms, over_floor, scratch_home
from grow_narrator.host.errors import ModelError

_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Grow Narrator")
Empty().run()
"""
_DOWN, _UP, _LEFT = b"\x1b[B", b"\x1b[A", b"\x1b[D"


class Terminal:
    """A real pseudo-terminal, to time a program from outside."""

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


def _first_screen(*command: str) -> float:
    started = time.perf_counter()
    with in_a_terminal(command) as terminal:
        terminal.seconds_until(b"Grow Narrator")
        return time.perf_counter() - started


def run(bench: Bench) -> Figures:
    figures: Figures = {}
    with scratch_home(bench) as home, our_server("--no-cache") as (http, _):
        figures["first_screen"] = over_floor(
            lambda: _first_screen(*NARRATOR, "tui"),
            lambda: _first_screen(sys.executable, "-c", _EMPTY_APP),
            bench.rounds,
        )
        tent, stop = Narrator().tent, threading.Event()

        def keep_the_model_writing() -> None:
            while not stop.is_set():
                http.post("/api/v1/ask", json={"questions": [""]})

        for name, size in SIZES.items():
            (photo := home / "photo.jpg").write_bytes(camera_sized(bench.photo, size))
            with in_a_terminal((*NARRATOR, "tui", str(photo))) as terminal:
                figures[f"tui_photo_of_{name}_ms"] = {"start_to_reading": ms([terminal.seconds_until(b"Verdict JSON")])}
        for total, readings in ((2, A_WEEK), (bench.most_cameras, FIVE_YEARS if bench.large else 10 * A_WEEK)):
            for number in range(len(tent.history.cameras.all()), total):
                confirmed_camera(tent, f"Tent {number:02}", wilts=number == 0)
            lengthen_history(tent, "Tent 00", readings)
            with in_a_terminal((*NARRATOR, "tui")) as terminal:
                cards = terminal.seconds_until(b"Tent 01")
                stop.clear()
                (writer := threading.Thread(target=keep_the_model_writing)).start()
                try:
                    keys = _key_times(terminal, bench.rounds)
                finally:
                    stop.set()
                    writer.join()
            row = {f"{name}_median": ms(times) for name, times in keys.items()}
            figures[f"{total}_cameras_and_{readings}_readings_while_the_model_writes_ms"] = row | {
                "slowest_key": round(1000 * max(map(max, keys.values()))),
                "start_to_cards": round(1000 * cards),
            }
    return figures


def _key_times(terminal: Terminal, rounds: int) -> dict[str, list[float]]:
    def press(key: bytes, shown: bytes) -> float:
        terminal.settle()
        return terminal.seconds_until(shown, key)

    times = {"select": [press(key, "┏".encode()) for key in (_DOWN, _UP) * rounds]}
    press(b"\r", b"Verdict JSON")
    times["timeline"] = [press(_LEFT, b"PAST") for _ in range(6)]
    press(b"i", b"Chat about")
    return times | {"typing": [press(b"z", b"z") for _ in range(rounds)]}
