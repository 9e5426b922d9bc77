"""Who gets to word a brief: the store, then the configured model, which is loaded when first needed."""

import hashlib
import threading
import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from grow_narrator.app.settings import Settings, secret_text
from grow_narrator.host.downloads import loaded_or_remade
from grow_narrator.host.errors import ModelError
from grow_narrator.host.folders import user_path
from grow_narrator.narrator.backends.interface import Backend, Deadline
from grow_narrator.narrator.backends.model_files import gguf_file
from grow_narrator.narrator.brief import Brief
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.free import free_drafts
from grow_narrator.narrator.writer import Author, Draft, Narration
from grow_narrator.tent.store.narration_cache import NarrationStore

if TYPE_CHECKING:
    from grow_narrator.narrator.backends.llama_model import LlamaModel
    from grow_narrator.narrator.backends.rkllm.supervisor import RkllmModel

RETRY_AFTER_SECONDS = 120
"""A model that has failed is left alone for this long, so that a folder does not wait for it once per photo."""
NPU_TRIES = 3


class Authors:
    def __init__(self, settings: Settings, checker: Checker, store: NarrationStore) -> None:
        self._settings = settings
        self._checker = checker
        self._store = store
        self._model_in_use = threading.RLock()
        self._llama: LlamaModel | None = None
        self._on_npu: RkllmModel | None = None
        self._failures_in_a_row = 0
        self._failure: tuple[float, ModelError] | None = None

    def for_brief(self, brief: Brief, abandoned: threading.Event | None = None, *, wait: bool = True) -> list[Author]:
        """Without `wait`, only the store is asked."""
        mode, model = self._settings.wanted_mode, self._settings.model_name
        if mode == "plain" or (mode == "free" and brief.question and not brief.question.allows_free_wording):
            return []
        from_store = [Author(mode, model, self._stored, is_store=True)] if self._settings.cache else []
        return from_store + [Author(mode, model, partial(self._written, abandoned=abandoned))] * wait

    def remember(self, brief: Brief, narration: Narration) -> None:
        if self._settings.cache and narration.mode != "plain" and not narration.cached:
            body = narration.text.removeprefix(brief.opening).removesuffix(brief.warning)
            self._store.put(self._key(brief), body.strip())

    def load(self) -> None:
        """Fetch and load the model now, and try again even if it has just failed."""
        with self._model_in_use:
            self._failure = None
            if self._settings.wanted_mode != "plain":
                self.backend()

    def llama(self) -> "LlamaModel":
        return loaded_or_remade(self._loaded_llama)

    def backend(self) -> Backend:
        settings = self._settings
        if settings.rkllm_model:
            return self._rkllm(settings.rkllm_model)
        if not settings.server_url:
            return self.llama()
        from grow_narrator.narrator.backends.lan_server import LanServer

        return LanServer(settings.server_url, settings.model, secret_text(settings.server_key), settings.ca_path)

    def _loaded_llama(self, again: bool) -> "LlamaModel":
        if self._llama is None or again:
            from grow_narrator.narrator.backends.llama_model import LlamaModel

            self._llama, settings = None, self._settings
            self._llama = LlamaModel(
                gguf_file(settings.model, again), settings.threads, guided=settings.wanted_mode == "guided"
            )
        return self._llama

    def _rkllm(self, model: Path) -> "RkllmModel":
        if self._on_npu is None:
            from grow_narrator.narrator.backends.rkllm.supervisor import RkllmModel

            self._on_npu = RkllmModel(user_path(model), user_path(self._settings.rkllm_library))
        return self._on_npu

    def _key(self, brief: Brief) -> str:
        settings, file = self._settings, user_path(self._settings.model_name)
        edition = file.stat().st_mtime_ns if file.is_file() else None
        identity = (
            settings.wanted_mode,
            settings.model_name,
            edition,
            settings.server_url,
            brief.seed,
            brief.opening,
            brief.body,
        )
        return hashlib.sha256(repr(identity).encode()).hexdigest()

    def _stored(self, brief: Brief) -> Generator[Draft, None, None]:
        if body := self._store.get(self._key(brief)):
            yield body, []

    def _written(self, brief: Brief, abandoned: threading.Event | None) -> Generator[Draft, None, None]:
        with self._model_in_use:  # A model's context is not safe to share between threads.
            yield from self._drafts(brief, partial(Deadline, self._settings.timeout_seconds, abandoned))

    def _drafts(self, brief: Brief, start_clock: Callable[[], Deadline]) -> Iterator[Draft]:
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1].with_traceback(None)
        try:
            if self._settings.wanted_mode == "free":
                for draft in free_drafts(self.backend(), brief, self._checker, start_clock()):
                    self._failures_in_a_row = 0
                    yield draft
            else:
                from grow_narrator.narrator.guided.decoding import guided_body

                # Damaged weights still load, and show only once the model runs.
                body = loaded_or_remade(lambda again: guided_body(self._loaded_llama(again), brief, start_clock()))
                yield body.text, []
        except ModelError as error:
            self._failures_in_a_row += 1
            # The NPU's child process starts afresh, so one crash says little about the next request.
            if not self._on_npu or self._failures_in_a_row >= NPU_TRIES:
                self._failure = time.monotonic() + RETRY_AFTER_SECONDS, error
            raise
