"""The writer: a verdict, and any question about it, to a checked narration. Every other part gets its prose here."""

import hashlib
import threading
from collections.abc import Generator
from functools import partial
from typing import Protocol

from grow_narrator.host.folders import user_path
from grow_narrator.narrator.brief import Brief, Tone, write_brief
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.language_model import LanguageModel
from grow_narrator.narrator.narration import Draft, DraftSource, Narration, OnText, first_checked_draft
from grow_narrator.narrator.questions import Question
from grow_narrator.verdicts.verdict import Verdict

COULD_NOT_WRITE = "Please look at this plant yourself, because I could not put its reading into words."
"""Shown instead of a narration when the user's catalogue makes even plain wording fail the checker."""


class TextCache(Protocol):
    def get(self, key: str) -> str | None: ...

    def put(self, key: str, body: str) -> None: ...


class Writer:
    def __init__(self, checker: Checker, model: LanguageModel, tone: Tone, cache: TextCache | None) -> None:
        self._checker = checker
        self._model = model
        self._tone = tone
        self._cache = cache

    def write(
        self,
        verdict: Verdict,
        question: Question | None = None,
        tone: Tone | None = None,
        on_text: OnText | None = None,
        *,
        abandoned: threading.Event | None = None,
        run_model: bool = True,
    ) -> Narration:
        """Setting `abandoned` stops the model early. If `run_model` is false, the text is cached or plain."""
        brief = write_brief(verdict, self._checker.catalogue, tone or self._tone, question)
        narration = first_checked_draft(brief, self._checker, self._sources(brief, abandoned, run_model), on_text)
        if self._cache and narration.mode != "plain" and not narration.cached:
            body = narration.text.removeprefix(brief.opening).removesuffix(brief.warning)
            self._cache.put(self._cache_key(brief), body.strip())
        return narration

    def _sources(self, brief: Brief, abandoned: threading.Event | None, run_model: bool) -> list[DraftSource]:
        mode, name = self._model.options.mode, self._model.options.name
        if mode == "plain" or (mode == "free" and brief.question and not brief.question.allows_free_wording):
            return []
        sources = [DraftSource(mode, name, self._cached_draft, is_cache=True)]
        if run_model:
            sources.append(
                DraftSource(mode, name, partial(self._model.drafts, checker=self._checker, abandoned=abandoned))
            )
        return sources

    def _cached_draft(self, brief: Brief) -> Generator[Draft, None, None]:
        if self._cache and (body := self._cache.get(self._cache_key(brief))):
            yield body, []

    def _cache_key(self, brief: Brief) -> str:
        options = self._model.options
        file = user_path(options.name)
        edition = file.stat().st_mtime_ns if file.is_file() else None
        identity = (options.mode, options.name, edition, options.server_url, brief.seed, brief.opening, brief.body)
        return hashlib.sha256(repr(identity).encode()).hexdigest()
