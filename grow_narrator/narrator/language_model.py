"""The language model that the settings choose. It is loaded on first use, and skipped for a while after failing."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from grow_narrator.host.downloads import loaded_or_remade
from grow_narrator.host.errors import ModelError
from grow_narrator.host.folders import user_path
from grow_narrator.narrator.backends.interface import Backend, Deadline
from grow_narrator.narrator.backends.model_files import gguf_file
from grow_narrator.narrator.brief import Brief
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.free import free_drafts
from grow_narrator.narrator.narration import Draft, Mode

if TYPE_CHECKING:
    from grow_narrator.narrator.backends.llama_model import LlamaModel
    from grow_narrator.narrator.backends.rkllm.supervisor import RkllmModel

RETRY_AFTER_SECONDS = 120
"""How long a failed model is skipped, so that a folder of photos does not wait for it to fail on each one."""
NPU_TRIES = 3


@dataclass(frozen=True)
class ModelOptions:
    mode: Mode
    name: str
    """A GGUF file, a model's name on the hub or the server, or an RKLLM file if `rkllm_library` is set."""
    threads: int
    timeout_seconds: float
    server_url: str | None = None
    server_key: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    rkllm_library: Path | None = None


class LanguageModel:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self._in_use = threading.RLock()
        self._llama: LlamaModel | None = None
        self._on_npu: RkllmModel | None = None
        self._failures_in_a_row = 0
        self._failure: tuple[float, ModelError] | None = None

    def load(self) -> None:
        """Fetch and load the model now, and try again even if it has just failed."""
        with self._in_use:
            self._failure = None
            if self.options.mode != "plain":
                self.backend()

    def llama(self) -> "LlamaModel":
        return loaded_or_remade(self._loaded_llama)

    def backend(self) -> Backend:
        options = self.options
        if options.rkllm_library:
            return self._rkllm(options.rkllm_library)
        if not options.server_url:
            return self.llama()
        from grow_narrator.narrator.backends.lan_server import LanServer

        return LanServer(options.server_url, options.name, options.server_key, options.ca_file)

    def drafts(self, brief: Brief, checker: Checker, abandoned: threading.Event | None) -> Generator[Draft, None, None]:
        with self._in_use:  # A model's context is not safe to share between threads.
            if self._failure and time.monotonic() < self._failure[0]:
                raise self._failure[1].with_traceback(None)
            try:
                yield from self._write(brief, checker, partial(Deadline, self.options.timeout_seconds, abandoned))
            except ModelError as error:
                self._failures_in_a_row += 1
                # The NPU's child process starts afresh, so one crash says little about the next request.
                if not self._on_npu or self._failures_in_a_row >= NPU_TRIES:
                    self._failure = time.monotonic() + RETRY_AFTER_SECONDS, error
                raise

    def _write(self, brief: Brief, checker: Checker, start_clock: Callable[[], Deadline]) -> Iterator[Draft]:
        """Yield the model's drafts. The deadline starts only once the model has loaded."""
        if self.options.mode == "free":
            for draft in free_drafts(self.backend(), brief, checker, start_clock()):
                self._failures_in_a_row = 0
                yield draft
        else:
            from grow_narrator.narrator.guided.decoding import guided_body

            # Damaged weights can still load and fail only when the model runs, so the retry covers decoding too.
            body = loaded_or_remade(lambda again: guided_body(self._loaded_llama(again), brief, start_clock()))
            yield body.text, []

    def _loaded_llama(self, again: bool) -> "LlamaModel":
        if self._llama is None or again:
            from grow_narrator.narrator.backends.llama_model import LlamaModel

            self._llama, options = None, self.options
            self._llama = LlamaModel(gguf_file(options.name, again), options.threads, guided=options.mode == "guided")
        return self._llama

    def _rkllm(self, library: Path) -> "RkllmModel":
        if self._on_npu is None:
            from grow_narrator.narrator.backends.rkllm.supervisor import RkllmModel

            self._on_npu = RkllmModel(user_path(self.options.name), user_path(library))
        return self._on_npu
