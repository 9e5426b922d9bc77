"""The one object behind the command line, the server and the Python API."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from grow_narrator.app.settings import load_settings
from grow_narrator.chat.screening.fixed_replies import SCREENED_REPLIES, Screened
from grow_narrator.chat.screening.screen import TURNS_REMEMBERED, Screen, refuse_long_question
from grow_narrator.chat.understanding import Understanding
from grow_narrator.guide.catalogue import load_catalogue
from grow_narrator.host.errors import InputError, ModelError
from grow_narrator.host.folders import home_folder
from grow_narrator.narrator.authors import Authors
from grow_narrator.narrator.brief import Tone, write_brief
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.checking.report import Report
from grow_narrator.narrator.questions import Intent, Question
from grow_narrator.narrator.writer import Narration, write
from grow_narrator.tent.store.narration_cache import NarrationStore
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.pack_cards import pack_folders

if TYPE_CHECKING:
    from grow_narrator.tent.tent import Tent
    from grow_narrator.vision.decode import Photo
    from grow_narrator.vision.photo.chain import Examination, PhotoChain

VerdictLike = Verdict | Mapping[str, Any]
OnText = Callable[[str], None] | None

_BATCH = 24

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckedPhoto:
    verdict: Verdict
    narration: Narration


class Narrator:
    """Takes any setting as a keyword. Each model loads when it is first needed."""

    def __init__(self, **settings: Any) -> None:
        self.settings = load_settings(**settings)
        self.home = home_folder()
        self.pack_folders = pack_folders(self.home)
        additions = [folder / "catalogue.toml" for folder in (*self.pack_folders.values(), self.home)]
        self.catalogue = load_catalogue(path for path in additions if path.exists())

    def check(
        self, photo: "Photo", *more_photos: "Photo", crop: str | None = None, on_text: OnText = None
    ) -> CheckedPhoto:
        """From one or more photos of a plant to a verdict and its narration."""
        verdict = self.examine(photo, *more_photos, crop=crop).verdict
        return CheckedPhoto(verdict, self.narrate(verdict, on_text=on_text))

    def examine(self, photo: "Photo", *more_photos: "Photo", crop: str | None = None) -> "Examination":
        """The verdict and the evidence for it, with no narration."""
        return self.chain.examine([photo, *more_photos], crop)

    def examine_each(self, photos: Sequence["Photo"], crop: str | None = None) -> Iterator["Examination | InputError"]:
        """One verdict for each photo, in order, with every core busy. A bad photo gives its error in its place."""
        from concurrent.futures import ThreadPoolExecutor

        threads = self.settings.threads
        # A core for each photo beats all cores on each, whose decoding and heads would leave the others idle.
        chain = self.chain if len(photos) < 2 * threads else self._chain_on(threads=1)

        def examine(photo: "Photo") -> "Examination | InputError":
            try:
                return chain.examine([photo], crop)
            except InputError as error:
                return error

        yield from map(examine, photos[:1])  # This one loads the models.
        with ThreadPoolExecutor(1 if chain is self.chain else threads) as pool:
            # A batch is finished before it is handed over, so that the language model then has the cores to itself.
            for start in range(1, len(photos), _BATCH):
                yield from list(pool.map(examine, photos[start : start + _BATCH]))

    def narrate(
        self, verdict: VerdictLike, ask: str | None = None, on_text: OnText = None, tone: Tone | None = None
    ) -> Narration:
        """`on_text` is given the text in pieces, each of which has passed the checker."""
        # An emergency is answered even when the verdict is unusable.
        screened = self.screened_reply([ask], on_text) if ask else None
        return screened or self.conversation(verdict, tone).reply(ask, on_text)

    def screened_reply(self, messages: Sequence[str], on_text: OnText = None) -> Narration | None:
        """The fixed reply, if the last message is an emergency or is not in English."""
        started = time.perf_counter()
        screened = self.screen(messages)
        refuse_long_question(messages[-1], screened)
        if not screened:
            return None
        if on_text:
            on_text(SCREENED_REPLIES[screened])
        intent = "emergency" if screened == "still_an_emergency" else screened
        return Narration(SCREENED_REPLIES[screened], "plain", None, time.perf_counter() - started, intent=intent)

    def conversation(self, verdict: VerdictLike, tone: Tone | None = None) -> "Conversation":
        if tone and tone not in get_args(Tone):
            raise InputError(f"The tone {tone!r} is unknown", f"Choose from {', '.join(get_args(Tone))}.")
        return Conversation(self, self.parse(verdict), tone or self.settings.tone)

    def verify(self, verdict: VerdictLike, text: str, ask: str | None = None) -> Report:
        return self.checker.check(self.parse(verdict), text, ask)

    def parse(self, verdict: VerdictLike) -> Verdict:
        return Verdict.parse(verdict.to_json() if isinstance(verdict, Verdict) else verdict, self.catalogue)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.catalogue)

    @cached_property
    def screen(self) -> Screen:
        return Screen()

    @cached_property
    def authors(self) -> Authors:
        return Authors(self.settings, self.checker, NarrationStore(self.home / "narrations.sqlite"))

    @cached_property
    def chain(self) -> "PhotoChain":
        return self._chain_on(self.settings.threads)

    def _chain_on(self, threads: int) -> "PhotoChain":
        from grow_narrator.vision.photo.chain import PhotoChain
        from grow_narrator.vision.runtimes import Runtimes

        runtimes = Runtimes(threads, self.settings.npu)
        return PhotoChain(self.pack_folders, self.catalogue, runtimes, self.settings.lean)

    @cached_property
    def tent(self) -> "Tent":
        """Cameras and their history."""
        from grow_narrator.tent.tent import Tent

        return Tent(self)

    def load_router(self) -> Callable[[str], Intent]:
        from grow_narrator.chat.router import Router

        self._router = Router(self.checker.finder)
        return self._router

    @cached_property
    def _router(self) -> Callable[[str], Intent]:
        try:
            return self.load_router()
        except ModelError as error:
            log.warning("Questions cannot be understood. %s", error)
            return lambda _: "unsure"

    @cached_property
    def understand(self) -> Understanding:
        return Understanding(self.checker, lambda text: self._router(text), self.screen)

    def word(
        self,
        verdict: Verdict,
        question: Question | None = None,
        tone: Tone | None = None,
        on_text: OnText = None,
        *,
        abandoned: threading.Event | None = None,
        wait: bool = True,
    ) -> Narration:
        """Setting `abandoned` frees the model. Without `wait`, a verdict that is not in the store is worded plainly."""
        brief = write_brief(verdict, self.catalogue, tone or self.settings.tone, question)
        narration = write(brief, self.checker, self.authors.for_brief(brief, abandoned, wait=wait), on_text)
        self.authors.remember(brief, narration)
        return narration


class Conversation:
    """Questions about one verdict, in which "why?" and "and then?" keep their subject."""

    def __init__(self, narrator: Narrator, verdict: Verdict, tone: Tone) -> None:
        self.verdict = verdict
        self._tone = tone
        self._narrator = narrator
        self._question: Question | None = None
        self._asked: deque[str] = deque(maxlen=TURNS_REMEMBERED)

    def reply(self, ask: str | None = None, on_text: OnText = None) -> Narration:
        """Answer a question, or narrate the verdict if there is none."""
        if ask is None:
            self._question = None
            return self._narrator.word(self.verdict, None, self._tone, on_text)
        earlier = list(self._asked)
        screened = self._narrator.screened_reply([*earlier, ask], on_text)
        self._asked.append(ask)
        if screened:
            return screened
        self._question = self._narrator.understand(self.verdict, ask, self._question, earlier)
        return self._narrator.word(self.verdict, self._question, self._tone, on_text)

    def screen(self, ask: str) -> Screened | None:
        """Which fixed reply, if any, `reply` would give in place of an answer about the verdict."""
        return self._narrator.screen([*self._asked, ask])
