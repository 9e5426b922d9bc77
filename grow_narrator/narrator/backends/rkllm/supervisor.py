"""RKLLM as a back end for free mode. Its child process is killed at a deadline, and started again when next needed."""

import atexit
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from grow_narrator.host.errors import ModelError
from grow_narrator.host.npu import npu_lock
from grow_narrator.narrator.backends.interface import Deadline, Message
from grow_narrator.narrator.backends.rkllm.abi import FAMILIES, version_of
from grow_narrator.prompts.templates import render

LOAD_SECONDS = 120
ABORT_SECONDS = 2
_NEXT_STEP = "Run `narrator doctor`."


class RkllmModel:
    def __init__(self, model: Path, library: Path) -> None:
        self.version = version_of(library)
        if not model.is_file():
            raise ModelError(f"There is no model file at {model}", "Correct the rkllm_model setting.")
        self._arguments = [str(library.absolute()), FAMILIES[self.version], str(model)]
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        atexit.register(self.close)
        with npu_lock():
            self._start(Deadline(LOAD_SECONDS))

    def stream(
        self, messages: list[Message], *, seed: int, temperature: float, max_tokens: int, deadline: Deadline
    ) -> Generator[str, None, None]:
        """`seed` and `temperature` are ignored: RKLLM takes no seed, and some versions fix the temperature on load."""
        # The runtime wraps one turn in the model's own template, and would obey control tokens in it.
        prompt = re.sub(r"[<>\0]|\[/?INST\]", " ", render("models/one_turn", messages=messages))
        with npu_lock():
            if self._child and self._child[0].poll() is not None:
                self._kill()
            pipe = self._child[1] if self._child else self._start(deadline)
            is_running = True
            try:
                with suppress(OSError):  # If the child has died, the next read reports it.
                    pipe.send(("run", prompt, max_tokens))
                while (message := self._next(pipe, deadline))[0] == "text":
                    yield message[1]
                is_running = message[0] != "end"
                if message[1]:
                    raise ModelError(f"RKLLM {message[1]}", _NEXT_STEP)
            finally:
                if is_running:
                    self._stop_or_kill(("abort",))

    def close(self) -> None:
        if self._child:
            with suppress(ModelError), npu_lock():
                self._stop_or_kill(("close",))
            self._kill()

    def _start(self, deadline: Deadline) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "grow_narrator.narrator.backends.rkllm.child",
                str(theirs.fileno()),
                *self._arguments,
            ],
            pass_fds=[theirs.fileno()],
            env=os.environ | {"RKLLM_LOG_LEVEL": "0"},  # Level 2 would log whole prompts.
            stdin=subprocess.DEVNULL,
            stdout=2,  # The library prints to stdout, which is reserved for results.
        )
        theirs.close()
        self._child = process, ours
        try:
            if failure := self._next(ours, deadline)[1]:
                raise ModelError(f"RKLLM {self.version} {failure}", _NEXT_STEP)
        except BaseException:
            self._kill()
            raise
        return ours

    def _next(self, pipe: Connection, deadline: Deadline) -> Any:
        try:
            while not pipe.poll(min(deadline.remaining(), 0.1)):
                pass
            return pipe.recv()
        except (EOFError, OSError):
            raise ModelError(f"RKLLM {self.version} crashed (status {self._kill()})", _NEXT_STEP) from None

    def _stop_or_kill(self, order: tuple[str]) -> None:
        """Send `order`, and kill the child unless it soon stops, so that the NPU is idle when the lock is released."""
        give_up = time.monotonic() + ABORT_SECONDS
        if self._child:
            pipe = self._child[1]
            with suppress(EOFError, OSError):
                pipe.send(order)
                while time.monotonic() < give_up:
                    if pipe.poll(0.1) and pipe.recv()[0] == "end":
                        return
        self._kill()

    def _kill(self) -> int | None:
        if not self._child:
            return None
        (process, pipe), self._child = self._child, None
        process.kill()
        pipe.close()
        return process.wait()
