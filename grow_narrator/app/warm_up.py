"""Fetching and loading the models in the background, and saying how far that has got."""

import logging
import threading
from collections.abc import Callable
from typing import Literal

from pydantic import BaseModel

from grow_narrator.chat.router import REPOSITORY as ROUTER
from grow_narrator.chat.screening.screener import Screener
from grow_narrator.chat.understanding import Understanding
from grow_narrator.host.downloads import PROGRESS
from grow_narrator.host.errors import NarratorError
from grow_narrator.narrator.language_model import LanguageModel
from grow_narrator.vision.backbone import REPOSITORY as BACKBONE
from grow_narrator.vision.photo.chain import PhotoChain

PATIENCE_SECONDS = 5
"""How long `WarmUp.stop` waits for a model to finish loading."""

log = logging.getLogger(__name__)


class ModelState(BaseModel, frozen=True):
    job: str
    name: str
    state: Literal["waiting", "loading", "ready", "failed"]
    bytes_received: int = 0
    bytes_expected: int = 0
    error: str | None = None


class WarmUp:
    def __init__(
        self, screener: Screener, chain: Callable[[], PhotoChain], understand: Understanding, model: LanguageModel
    ) -> None:
        self._steps: dict[str, tuple[str, Callable[[], object]]] = {
            "emergencies": ("built in", screener.load),
            "pictures": (BACKBONE, lambda: chain().backbone),
            "questions": (ROUTER, understand.load_router),
            "language": (model.options.name, model.load),
        }
        self._states = {job: ModelState(job=job, name=name, state="waiting") for job, (name, _) in self._steps.items()}
        self._running = threading.Lock()
        self._stopping = False

    def start(self) -> None:
        """Load every model that is not ready, including any that failed. Does nothing if loading is under way."""
        if self._running.acquire(blocking=False):
            for job in [job for job, model in self._states.items() if model.state == "failed"]:
                self._set(job, "waiting")
            threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        """Wait briefly for the model being loaded, since exiting with one half loaded can abort the process.

        The wait is limited, so that a long download does not delay the exit.
        """
        self._stopping = True
        self._running.acquire(timeout=PATIENCE_SECONDS)

    def states(self) -> list[ModelState]:
        def with_progress(model: ModelState) -> ModelState:
            received, expected = PROGRESS.get("/".join(model.name.split("/")[:2]), (0, 0))
            return model.model_copy(update={"bytes_received": received, "bytes_expected": expected})

        return [with_progress(model) for model in self._states.values()]

    def _run(self) -> None:
        try:
            for job, (_, load) in self._steps.items():
                if self._states[job].state != "ready" and not self._stopping:
                    self._set(job, "loading")
                    try:
                        load()
                        self._set(job, "ready")
                    except NarratorError as error:
                        log.warning("%s", error)
                        self._set(job, "failed", str(error))
        finally:
            self._running.release()

    def _set(self, job: str, state: str, error: str | None = None) -> None:
        self._states[job] = self._states[job].model_copy(update={"state": state, "error": error})
