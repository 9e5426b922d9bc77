"""The one object behind the command line, the server and the Python API. It wires the parts together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, get_args

from grow_narrator.app.settings import load_settings
from grow_narrator.chat.conversation import Conversation
from grow_narrator.chat.screening.screener import Screener
from grow_narrator.chat.understanding import Understanding
from grow_narrator.guide.catalogue import load_catalogue
from grow_narrator.host.errors import InputError
from grow_narrator.host.folders import home_folder
from grow_narrator.narrator.brief import Tone
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.checking.report import Report
from grow_narrator.narrator.language_model import LanguageModel
from grow_narrator.narrator.narration import Narration, OnText
from grow_narrator.narrator.writer import Writer
from grow_narrator.tent.store.narration_cache import NarrationCache
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.pack_cards import conditions_shown, pack_folders

if TYPE_CHECKING:
    from grow_narrator.chat.replies import Chat
    from grow_narrator.guide.pages import Guide
    from grow_narrator.tent.tent import Tent
    from grow_narrator.vision.decode import Photo
    from grow_narrator.vision.photo.chain import Examination, PhotoChain

VerdictLike = Verdict | Mapping[str, Any]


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
        self.checker = Checker(self.catalogue)
        self.screener = Screener()
        self.understand = Understanding(self.checker, self.screener)
        self.language_model = LanguageModel(self.settings.model_options)
        cache = NarrationCache(self.home / "narrations.sqlite") if self.settings.cache else None
        self.writer = Writer(self.checker, self.language_model, self.settings.tone, cache)

    def check(
        self, photo: "Photo", *more_photos: "Photo", crop: str | None = None, on_text: OnText | None = None
    ) -> CheckedPhoto:
        """From one or more photos of a plant to a verdict and its narration."""
        verdict = self.examine(photo, *more_photos, crop=crop).verdict
        return CheckedPhoto(verdict, self.narrate(verdict, on_text=on_text))

    def examine(self, photo: "Photo", *more_photos: "Photo", crop: str | None = None) -> "Examination":
        """The verdict and the evidence for it, with no narration."""
        return self.chain.examine([photo, *more_photos], crop)

    def examine_each(self, photos: Sequence["Photo"], crop: str | None = None) -> Iterator["Examination | InputError"]:
        """One examination for each photo, in order and in parallel. A bad photo yields its error instead."""
        yield from self.chain.examine_each(photos, crop)

    def narrate(
        self, verdict: VerdictLike, ask: str | None = None, on_text: OnText | None = None, tone: Tone | None = None
    ) -> Narration:
        """Narrate the verdict, or answer `ask`. `on_text` gets the text in pieces, each passed by the checker."""
        # An emergency is answered even when the verdict is unusable.
        fixed_reply = self.screener.fixed_reply([ask], on_text) if ask else None
        return fixed_reply or self.conversation(verdict, tone).reply(ask, on_text)

    def conversation(self, verdict: VerdictLike, tone: Tone | None = None) -> Conversation:
        if tone and tone not in get_args(Tone):
            raise InputError(f"The tone {tone!r} is unknown", f"Choose from {', '.join(get_args(Tone))}.")
        return Conversation(
            self.parse(verdict), tone or self.settings.tone, self.writer, self.screener, self.understand
        )

    def verify(self, verdict: VerdictLike, text: str, ask: str | None = None) -> Report:
        return self.checker.check(self.parse(verdict), text, ask)

    def parse(self, verdict: VerdictLike) -> Verdict:
        return Verdict.parse(verdict.to_json() if isinstance(verdict, Verdict) else verdict, self.catalogue)

    # The parts below are imported when first used, since most of them load NumPy and Pillow, which is slow.

    @cached_property
    def chain(self) -> "PhotoChain":
        from grow_narrator.vision.photo.chain import PhotoChain
        from grow_narrator.vision.runtimes import Runtimes

        runtimes = Runtimes(self.settings.threads, self.settings.npu)
        return PhotoChain(self.pack_folders, self.catalogue, runtimes, self.settings.lean)

    @cached_property
    def tent(self) -> "Tent":
        """Cameras and their history."""
        from grow_narrator.tent.store.history import History
        from grow_narrator.tent.tent import Tent

        history = History(self.home, self.catalogue, int(self.settings.frame_budget_mb * 1e6))
        crops = {*self.catalogue.crops, *self.pack_folders}
        # The photo chain is built only when needed, so that the history can be read even if a pack is damaged.
        return Tent(history, lambda: self.chain, self.writer, crops, self.settings.receivers.channels)

    @cached_property
    def chat(self) -> "Chat":
        from grow_narrator.chat.photos import ChatPhotos
        from grow_narrator.chat.replies import Chat

        photos = ChatPhotos(self.catalogue, lambda: self.chain)
        return Chat(self.tent.history, photos, self.writer, self.screener, self.understand)

    @cached_property
    def guide(self) -> "Guide":
        from grow_narrator.guide.pages import Guide

        shown = {crop: partial(conditions_shown, folder) for crop, folder in self.pack_folders.items()}
        return Guide(self.catalogue, shown, self.checker.conditions_named_in)
