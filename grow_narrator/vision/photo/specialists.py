"""A crop's classifier: a trained head on the shared backbone, or someone's own ONNX model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PIL import Image

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import PackError
from grow_narrator.host.names import as_id
from grow_narrator.host.vectors import Floats, softmax
from grow_narrator.verdicts.ladder import HEALTHY, Lean
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision import backbone
from grow_narrator.vision.heads import Head, embedding, nearest
from grow_narrator.vision.pack_cards import Card, Preprocessing
from grow_narrator.vision.preprocess import centre_square
from grow_narrator.vision.runtimes import Recipe, Runtimes

HEAD_FILE = "head.safetensors"
ONNX_FILE = "classifier.onnx"


@dataclass(frozen=True)
class Opinion:
    """What a specialist makes of one picture."""

    scores: dict[str, float]
    is_familiar: bool = True
    heat_map: Floats | None = None
    """A square grid over the picture's centre square, 1 where the head looked hardest."""
    similar: tuple[str, ...] = ()
    """The labels of the most similar known leaves."""
    seed_choices: tuple[str, ...] = field(default=(), repr=False)
    """The class that each member of the head, trained from its own seed, would choose alone."""


class Specialist(Protocol):
    def __call__(self, picture: Image.Image, tokens: Floats) -> Opinion: ...


def by_class(card: Card, shares: Floats) -> dict[str, float]:
    """Each class's probability. Outputs are summed, since an imported classifier may have several for one class."""
    scores = dict.fromkeys(card.classes, 0.0)
    for label, share in zip(card.classes, shares.tolist(), strict=True):
        scores[label] = min(scores[label] + share, 1)
    return scores


class HeadSpecialist:
    def __init__(self, card: Card, folder: Path) -> None:
        self._card = card
        self._head = Head.read(folder / HEAD_FILE)
        if card.backbone != backbone.NAME or len(self._head.tensors.get("linear_bias", ())) != len(card.classes):
            raise PackError(f"The head in {folder} does not fit its card or this backbone", "Train that pack again.")

    def __call__(self, picture: Image.Image, tokens: Floats) -> Opinion:
        card, output = self._card, self._head(tokens)
        neighbours, similarity = nearest(self._head.tensors["prototypes"], embedding(tokens))
        side = round((len(tokens) - 1) ** 0.5)
        return Opinion(
            by_class(card, softmax(output.logits / card.temperature)),
            similarity >= card.familiar_from,
            None if output.attention is None else (output.attention / output.attention.max()).reshape(side, side),
            tuple(card.classes[label] for label in self._head.tensors["prototype_labels"][neighbours]),
            tuple(card.classes[choice] for choice in output.member_logits.argmax(axis=1)),
        )


def classifier_recipe(card: Card, folder: Path) -> Recipe:
    return Recipe(
        f"{card.crop}-{as_id(Path(card.version).name)}", folder / ONNX_FILE, card.preprocessing or Preprocessing()
    )


class OnnxSpecialist:
    def __init__(self, card: Card, folder: Path, runtimes: Runtimes) -> None:
        self._card = card
        self._wants = card.preprocessing or Preprocessing()
        self.model = runtimes.open(classifier_recipe(card, folder))

    def __call__(self, picture: Image.Image, tokens: Floats | None = None) -> Opinion:
        wants, classes = self._wants, self._card.classes
        if wants.fit == "stretch":
            picture = picture.resize((wants.side, wants.side), Image.Resampling.BICUBIC)
        pixels = centre_square(picture, wants.side)
        output = self.model.run(pixels[..., ::-1] if wants.channels == "bgr" else pixels)
        if len(output) != len(classes) or not np.isfinite(output).all():
            raise PackError(
                f"The classifier gives {int(np.isfinite(output).sum())} scores for {len(classes)} labels",
                "List one label for each output, in order.",
            )
        in_range = output.min() >= 0 and output.max() <= 1.001
        are_probabilities = (
            wants.output == "probabilities" if wants.output else in_range and abs(output.sum() - 1) < 0.01
        )
        if are_probabilities and not in_range:
            raise PackError("The classifier's outputs are not probabilities", "Import it with --output logits.")
        return Opinion(by_class(self._card, output if are_probabilities else softmax(output / self._card.temperature)))


def load_specialist(card: Card, folder: Path, runtimes: Runtimes) -> Specialist:
    return OnnxSpecialist(card, folder, runtimes) if card.kind == "onnx" else HeadSpecialist(card, folder)


def judge(
    card: Card,
    opinions: Sequence[Opinion],
    catalogue: Catalogue,
    *,
    wide: bool = False,
    lean: Lean = "balanced",
    **fields: Any,
) -> Verdict:
    """The verdict that follows from a specialist's opinions on photos of one plant."""
    familiar = [opinion.scores for opinion in opinions if opinion.is_familiar]
    needs_close_up = wide or len(familiar) < len(opinions)
    fields["crop"] = card.crop
    if familiar:
        verdict = Verdict.from_scores(
            _combined(familiar), ladder=card.ladder.leaning(lean), catalogue=catalogue, **fields
        )
        # A view from afar can show trouble, but cannot show its absence.
        if verdict.status == "finding" or (verdict.status == "healthy" and not needs_close_up):
            cautions = [card.cautions[key] for key in verdict.conditions or (HEALTHY,) if key in card.cautions]
            cautions += ["needs_close_up"] if needs_close_up else []
            return verdict.model_copy(update={"cautions": tuple(dict.fromkeys([*cautions, "limited_scope"]))})
    return Verdict.parse(
        {"status": "worth_your_eyes", "cautions": ["needs_close_up"] if needs_close_up else []} | fields, catalogue
    )


def _combined(scores: list[dict[str, float]]) -> dict[str, float]:
    """Merge several photos' scores. The lowest `healthy` score is used, so good leaves never outvote a sick one."""
    if len(scores) == 1:
        return scores[0]
    healthy = min(one.get(HEALTHY, 0) for one in scores)
    faults = {label: sum(one[label] for one in scores) for label in scores[0] if label != HEALTHY}
    total = max(sum(faults.values()), 1e-9)
    return {label: share / total * (1 - healthy) for label, share in faults.items()} | {HEALTHY: healthy}
