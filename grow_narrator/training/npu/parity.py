"""A converted model against the float one, photo by photo, through the product's own preprocessing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grow_narrator.host.errors import InputError, PhotoError
from grow_narrator.host.vectors import Floats, cosine
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.backbone import backbone_recipe
from grow_narrator.vision.decode import decode
from grow_narrator.vision.pack_cards import Card
from grow_narrator.vision.photo import gates
from grow_narrator.vision.photo.chain import PhotoChain, side_wanted_by
from grow_narrator.vision.photo.specialists import OnnxSpecialist, classifier_recipe, judge
from grow_narrator.vision.preprocess import Pixels
from grow_narrator.vision.runtimes import CpuModel, ImageModel, Recipe, Runtimes

PHOTOS_FOR_A_PASS = 200
MOST_FLIPPED = 0.005
MEAN_COSINE_FROM, WORST_COSINE_FROM = 0.999, 0.99
AUC_FROM = 0.995


@dataclass(frozen=True)
class Observation:
    """What one model made of one photo: its raw output, the gates' decisions and the verdict."""

    features: Floats
    gates: dict[str, tuple[float, bool]]
    """Each gate's score, and its decision."""
    verdict: Verdict

    @property
    def says(self) -> tuple[object, ...]:
        return self.verdict.status, self.verdict.crop, frozenset(self.verdict.conditions)


Observer = Callable[[Path], Observation | None]


class _Recorder:
    """Wraps a model, and keeps its latest input and output."""

    def __init__(self, model: ImageModel) -> None:
        self._model = model
        self.runtime = model.runtime

    def run(self, pixels: Pixels) -> Floats:
        self.input, self.output = pixels, self._model.run(pixels)
        return self.output


@dataclass(frozen=True)
class _RuntimesWithOneReplaced(Runtimes):
    """Opens `model` for the recipe called `name`, and every other recipe as usual."""

    name: str = ""
    model: ImageModel | None = None

    def open(self, recipe: Recipe) -> ImageModel:
        return self.model if self.model and recipe.name == self.name else super().open(recipe)


class ModelUnderTest:
    """The backbone with all the heads on it, or one crop's imported classifier."""

    def __init__(self, chain: PhotoChain, crop: str | None = None) -> None:
        self._chain = chain
        self._folder = chain.pack_folders.get(chain.known_crop(crop)) if crop else None
        self._card = Card.read(self._folder) if self._folder else None
        if crop and not (self._card and self._card.kind == "onnx"):
            raise InputError(
                f"{crop} has no imported classifier", "Leave out --crop, for the backbone that heads run on."
            )
        self.recipe = classifier_recipe(self._card, self._folder) if self._card and self._folder else backbone_recipe()

    def float_model(self) -> ImageModel:
        return CpuModel(self.recipe, self._chain.runtimes.threads)

    def inputs(self, photos: Iterable[Path]) -> list[Pixels]:
        """What the model is fed for these photos, to calibrate int8 on."""
        recorder = _Recorder(self.float_model())
        observe = self.observer(recorder)
        return [np.ascontiguousarray(recorder.input) for photo in photos if observe(photo)]

    def observer(self, model: ImageModel, chain_class: type[PhotoChain] = PhotoChain) -> Observer:
        usual, card, recorder = self._chain, self._card, _Recorder(model)
        runtimes = _RuntimesWithOneReplaced(usual.runtimes.threads, name=self.recipe.name, model=recorder)
        chain = chain_class(usual.pack_folders, usual.catalogue, runtimes, usual.lean)
        classifier = OnnxSpecialist(card, self._folder, runtimes) if card and self._folder else None

        def observe(photo: Path) -> Observation | None:
            try:
                picture = decode(photo, side_wanted_by(card)) if card else decode(photo)
            except PhotoError:
                return None
            if card and classifier:
                opinion = classifier(picture)
                well = opinion.scores.get(HEALTHY, 0)
                verdict = judge(card, [opinion], chain.catalogue)
                return Observation(recorder.output, {"healthy": (well, well >= card.ladder.healthy_from)}, verdict)
            view = chain.look(picture)
            if not (scores := view.scores):
                return None  # Too dark or blurred to reach the model.
            known = max(scores.subjects[crop] for crop in gates.SUBJECTS[3:]) / max(scores.plant, 1e-6)
            decisions = {
                "plant": (scores.plant, scores.plant >= gates.PLANT_FROM),
                "seedling": (scores.seedling, scores.seedling >= gates.SEEDLING_FROM),
                "wide": (scores.wide, scores.wide >= gates.WIDE_FROM),
                "crop": (known, gates.route([scores])[0] is not None),
            }
            return Observation(recorder.output, decisions, chain.conclude([photo], [view]).verdict)

        return observe


def compare(reference: Observer, candidate: Observer, photos: Iterable[Path]) -> dict[str, float]:
    """Figures on how closely the candidate matches the reference.

    Each gate's AUC is of the candidate's scores against the reference's decisions, so no labels are needed.
    """
    cosines, flips = [], 0
    scored: dict[str, list[tuple[float, bool]]] = {}
    for photo in photos:
        if not (expected := reference(photo)):
            continue
        found = candidate(photo)
        cosines.append(np.nan_to_num(cosine(expected.features, found.features)) if found else 0)
        flips += not found or found.says != expected.says
        for gate, (_, decision) in expected.gates.items():
            scored.setdefault(gate, []).append((found.gates[gate][0] if found else 0, decision))
    if not cosines:
        raise InputError("None of those photos is readable", "Give a folder of plant photos.")
    figures = {
        "photos": len(cosines),
        "mean_cosine": float(np.mean(cosines)),
        "worst_cosine": float(min(cosines)),
        "flipped": flips,
    }
    for gate, rows in scored.items():
        yes, no = (np.array([score for score, decision in rows if decision == wanted]) for wanted in (True, False))
        if len(yes) and len(no):
            figures[f"auc_{gate}"] = float((np.sign(yes[:, None] - no) / 2 + 0.5).mean())
    return figures


def shortfalls(figures: dict[str, float]) -> list[str]:
    floors = {"mean_cosine": MEAN_COSINE_FROM, "worst_cosine": WORST_COSINE_FROM}
    floors |= {name: AUC_FROM for name in figures if name.startswith("auc_")}
    found = [f"{name} is {figures[name]:.4f}, under {floor}" for name, floor in floors.items() if figures[name] < floor]
    if figures["flipped"] > MOST_FLIPPED * figures["photos"]:
        found.append(f"{figures['flipped']:.0f} of {figures['photos']:.0f} verdicts flipped, over {MOST_FLIPPED:.1%}")
    return found
