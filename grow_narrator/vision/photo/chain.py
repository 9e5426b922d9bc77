"""Photo to verdict: quality, backbone, gates, then the crop's specialist."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, PackError, did_you_mean
from grow_narrator.host.vectors import Floats
from grow_narrator.verdicts.ladder import Lean
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.backbone import Backbone
from grow_narrator.vision.decode import WORKING_SIDE, Photo, decode
from grow_narrator.vision.pack_cards import Card
from grow_narrator.vision.photo import gates
from grow_narrator.vision.photo.quality import has_colour_cast, unreadable_reason
from grow_narrator.vision.photo.specialists import OnnxSpecialist, Opinion, Specialist, judge, load_specialist
from grow_narrator.vision.preprocess import balance, centre_square
from grow_narrator.vision.runtimes import Runtimes

_BATCH = 24


@dataclass(frozen=True)
class ShadowResult:
    """The scores of an untrusted specialist. This is deliberately not a Verdict, so it cannot be narrated."""

    scores: tuple[dict[str, float], ...]
    why_in_shadow: str


@dataclass(frozen=True)
class Examination:
    verdict: Verdict
    pictures: list[Image.Image]
    """The photos that the verdict rests on, reduced."""
    opinions: list[Opinion] = field(default_factory=list)
    """One opinion for each picture. It is empty unless a trusted specialist ran."""
    shadow: ShadowResult | None = None
    unread: dict[int, Verdict] = field(default_factory=dict)
    """When several photos were given, the verdict on each one that a gate stopped, keyed by its index."""


@dataclass(frozen=True)
class View:
    """One picture after the gates. `stop` holds the verdict's fields if one of them stopped it."""

    picture: Image.Image
    stop: dict[str, Any] | None
    tokens: Floats | None = None
    scores: gates.GateScores | None = None


def gate_stop(scores: gates.GateScores, colour_cast: bool) -> dict[str, Any] | None:
    if colour_cast and scores.plant >= gates.SURELY_NO_PLANT_BELOW:
        return {"status": "unreadable", "reason": "colour_cast"}
    if scores.plant < gates.PLANT_FROM:
        return {"status": "no_plant", "gates": {"plant": round(scores.plant, 2)}}
    if scores.seedling >= gates.SEEDLING_FROM:
        return {"status": "seedling", "gates": {"seedling": round(scores.seedling, 2)}}
    return None


class PhotoChain:
    def __init__(self, pack_folders: Mapping[str, Path], catalogue: Catalogue, runtimes: Runtimes, lean: Lean) -> None:
        self.pack_folders = pack_folders
        self._cards = {crop: Card.read(folder) for crop, folder in pack_folders.items()}
        self.catalogue = catalogue
        self.runtimes = runtimes
        self.lean = lean
        self._specialists: dict[str, Specialist] = {}
        for crop, card in self._cards.items():
            if card.crop != crop:
                raise PackError(f"{pack_folders[crop]} holds a pack for {card.crop}", f"Name the folder {card.crop}.")

    @cached_property
    def backbone(self) -> Backbone:
        return Backbone(self.runtimes)

    @cached_property
    def _gates(self) -> gates.Gates:
        return gates.Gates()

    @property
    def largest_side(self) -> int:
        return max(map(side_wanted_by, self._cards.values()), default=WORKING_SIDE)

    def known_crop(self, name: str) -> str:
        crop = self.catalogue.crop_id(name)
        if crop not in self.catalogue.crops and crop not in self._cards:
            hint = did_you_mean(crop, [*self.catalogue.crops, *self._cards])
            raise InputError(
                f"The crop {name!r} is unknown{hint}", "Check the spelling, or add the crop to your catalogue.toml."
            )
        return crop

    def examine(self, photos: Sequence[Photo], crop: str | None = None) -> Examination:
        """One verdict for photos of one plant. Giving `crop` skips recognising the crop, but not the plant gate."""
        crop = self.known_crop(crop) if crop else None
        views = [self.look(decode(photo)) for photo in photos]
        examination = self.conclude(photos, views, crop)
        models = [self.backbone.model] if any(view.tokens is not None for view in views) else []
        if examination.opinions and isinstance(
            own := self._specialists[examination.verdict.crop or ""], OnnxSpecialist
        ):
            models.append(own.model)
        runtime = "+".join(dict.fromkeys(model.runtime for model in models)) or None
        return replace(examination, verdict=examination.verdict.model_copy(update={"runtime": runtime}))

    def examine_each(self, photos: Sequence[Photo], crop: str | None = None) -> Iterator[Examination | InputError]:
        """One verdict for each photo, in order, with every core busy. A bad photo gives its error in its place."""
        threads, chain = self.runtimes.threads, self
        # With many photos, one core for each is faster, since decoding and the heads can use only one.
        if len(photos) >= 2 * threads:
            chain = PhotoChain(self.pack_folders, self.catalogue, replace(self.runtimes, threads=1), self.lean)

        def examine(photo: Photo) -> Examination | InputError:
            try:
                return chain.examine([photo], crop)
            except InputError as error:
                return error

        yield from map(examine, photos[:1])  # The first photo runs alone, since it loads the models.
        with ThreadPoolExecutor(1 if chain is self else threads) as pool:
            # A batch is finished before it is handed over, so that the language model then has the cores to itself.
            for start in range(1, len(photos), _BATCH):
                yield from list(pool.map(examine, photos[start : start + _BATCH]))

    def conclude(self, photos: Sequence[Photo], views: Sequence[View], crop: str | None = None) -> Examination:
        stops = {
            place: Verdict.parse(view.stop | {"crop": crop}, self.catalogue)
            for place, view in enumerate(views)
            if view.stop
        }
        if len(stops) == len(views):
            return Examination(stops[0], [views[0].picture], unread=stops if len(views) > 1 else {})
        examination = self._read([pair for pair in zip(photos, views, strict=True) if not pair[1].stop], crop)
        if not stops:
            return examination
        return replace(examination, verdict=_with_unread_photo(examination.verdict, stops[min(stops)]), unread=stops)

    def _read(self, passed: Sequence[tuple[Photo, View]], crop: str | None) -> Examination:
        pictures = [view.picture for _, view in passed]
        scores = [view.scores for _, view in passed if view.scores]
        gate_fields = {"plant": round(min(one.plant for one in scores), 2)}
        if not crop:
            crop, share = gates.route(scores)
            gate_fields["crop"] = round(share, 2)
        unsupported = Verdict.parse({"status": "unsupported_crop", "crop": crop, "gates": gate_fields}, self.catalogue)
        card = self._cards.get(crop or "")
        if not card or card.kind == "none":
            return Examination(unsupported, pictures)

        side = side_wanted_by(card)
        opinions = [
            self._specialist(card)(view.picture if side == WORKING_SIDE else decode(photo, side), view.tokens)
            for photo, view in passed
            if view.tokens is not None
        ]
        if why := card.why_in_shadow:
            return Examination(unsupported, pictures, shadow=ShadowResult(tuple(one.scores for one in opinions), why))
        wide = all(one.wide >= gates.WIDE_FROM for one in scores)
        extra: dict[str, Any] = {"gates": gate_fields, "packs": {card.crop: card.version}}
        return Examination(
            judge(card, opinions, self.catalogue, wide=wide, lean=self.lean, **extra), pictures, opinions
        )

    def shadow(self, picture: Image.Image, crop: str | None) -> ShadowResult | None:
        """The crop's classifier's scores for a fixed camera's frame. They are never trusted, and no gate is run."""
        card = self._cards.get(crop or "")
        if not card or card.kind == "none":
            return None
        opinion = self._specialist(card)(picture, self.backbone.tokens(balance(centre_square(picture))))
        return ShadowResult((opinion.scores,), "a fixed camera's frame is no close-up")

    def _specialist(self, card: Card) -> Specialist:
        if card.crop not in self._specialists:
            self._specialists[card.crop] = load_specialist(card, self.pack_folders[card.crop], self.runtimes)
        return self._specialists[card.crop]

    def look(self, picture: Image.Image, *, balanced: bool = True) -> View:
        pixels = centre_square(picture)
        if reason := unreadable_reason(pixels):
            return View(picture, {"status": "unreadable", "reason": reason})
        tokens = self.backbone.tokens(balance(pixels) if balanced else pixels)
        scores = self._gates(tokens)
        return View(picture, gate_stop(scores, has_colour_cast(pixels)), tokens, scores)


def _with_unread_photo(verdict: Verdict, stop: Verdict) -> Verdict:
    """Add the `unread_photo` caution to a verdict.

    A healthy verdict is replaced by the stopped photo's, since that photo may be the one that shows the trouble.
    """
    if verdict.status == "healthy":
        verdict = stop.model_copy(update={"crop": verdict.crop})
    return verdict.model_copy(update={"cautions": ("unread_photo", *verdict.cautions)})


def side_wanted_by(card: Card) -> int:
    """The short side to decode a photo at. An imported classifier may need more pixels than the backbone does."""
    return max(card.preprocessing.side if card.preprocessing else 0, WORKING_SIDE)
