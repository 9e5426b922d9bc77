"""A crop pack's card: its classes, where its training photos came from, and whether it is trusted."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grow_narrator.guide.catalogue import Id
from grow_narrator.host.errors import PackError, describe_fields
from grow_narrator.host.files import write_text
from grow_narrator.host.user_text import read_text
from grow_narrator.verdicts.ladder import HEALTHY, Ladder
from grow_narrator.verdicts.verdict import Caution

SHIPPED_PACKS = Path(__file__).parent / "packs"
CARD_FILE = "card.json"

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PASS_PRECISION = 0.9
PASS_FIELD_PHOTOS = 100
PASS_ANSWERS = 50
PASS_HEALTHY_PHOTOS = 10
"""A test needs healthy photos, or a pack that calls every plant sick would never be caught out."""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Source(_Record):
    photos: int
    credit: str = "not stated"
    licence: str = "not stated"


class Results(_Record):
    """Test results on field photos that the head was not trained on. With several seeds, counts are means."""

    method: str
    field_photos: int
    healthy_photos: int
    answered: float
    right: float

    @property
    def shortfall(self) -> str | None:
        """Why these results are not good enough to trust the pack, or None if they are."""
        if self.field_photos < PASS_FIELD_PHOTOS:
            return f"tested on {self.field_photos} field photos, and needs {PASS_FIELD_PHOTOS}"
        if self.healthy_photos < PASS_HEALTHY_PHOTOS:
            return f"tested on {self.healthy_photos} healthy field photos, and needs {PASS_HEALTHY_PHOTOS}"
        if self.answered < PASS_ANSWERS:
            return f"answered {self.answered:.0f} photos, and needs {PASS_ANSWERS}"
        if self.right < PASS_PRECISION * self.answered:
            return f"right {self.right / self.answered:.1%} of the time, and needs {PASS_PRECISION:.0%}"
        return None


class Preprocessing(_Record):
    """What an imported classifier expects."""

    side: int = Field(224, ge=8, le=2048)
    fit: Literal["crop", "stretch"] = "crop"
    layout: Literal["nchw", "nhwc"] = "nchw"
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: tuple[float, float, float] = IMAGENET_MEAN
    std: tuple[float, float, float] = IMAGENET_STD
    output: Literal["logits", "probabilities"] | None = None
    """If this is unset, scores from 0 to 1 that sum to 1 are taken as probabilities."""


class Card(_Record):
    format: Literal[1] = 1
    crop: Id
    version: str
    kind: Literal["head", "onnx", "none"]
    classes: tuple[Id, ...]
    backbone: str | None = None
    preprocessing: Preprocessing | None = None
    temperature: float = Field(1, gt=0)
    ladder: Ladder = Ladder()
    familiar_from: float = 0
    """A picture whose similarity to the training photos is below this has its scores ignored."""
    cautions: dict[Id, Caution] = {}
    sources: dict[str, Source] = {}
    results: Results | None = None
    trusted_by_owner: bool = False

    @property
    def why_in_shadow(self) -> str | None:
        """Why the pack is not trusted, or None if it is. A pack "in shadow" never decides a verdict."""
        if self.kind == "none":
            return "no head yet: train or import one"
        if self.trusted_by_owner:
            return None
        return self.results.shortfall if self.results else "not tested on field photos"

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json(read_text(folder / CARD_FILE))
        except ValidationError as error:
            raise PackError(
                f"{folder / CARD_FILE}: {describe_fields(error, cls.model_fields)}",
                "Correct it, or remove that pack.",
            ) from error

    def write(self, folder: Path) -> None:
        write_text(folder / CARD_FILE, self.model_dump_json(indent=2, exclude_none=True) + "\n")


def pack_folders(home: Path) -> dict[str, Path]:
    """Each crop's pack. The user's own replaces the shipped one."""
    return {
        card.parent.name: card.parent
        for root in (SHIPPED_PACKS, home / "packs")
        for card in sorted(root.glob(f"*/{CARD_FILE}"))
    }


def conditions_shown(folder: Path) -> list[str]:
    """The conditions that this pack can find in a photo. An untrusted pack finds none."""
    card = Card.read(folder)
    return [] if card.why_in_shadow else [key for key in card.classes if key != HEALTHY]
