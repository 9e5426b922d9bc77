"""The verdict: what the classifiers decided, and all that a narration may draw on."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from grow_narrator.guide.catalogue import Catalogue, built_in_catalogue
from grow_narrator.host.errors import VerdictError, describe_fields, did_you_mean
from grow_narrator.host.names import as_id, one_of
from grow_narrator.verdicts.ladder import HEALTHY, MAX_CONDITIONS, Ladder
from grow_narrator.verdicts.region import Region, Share

Status = Literal[
    "finding",
    "healthy",
    "worth_your_eyes",
    "learning",
    "seedling",
    "no_plant",
    "unsupported_crop",
    "unreadable",
]
Reason = Literal[
    "too_dark",
    "too_bright",
    "blurred",
    "blocked",
    "colour_cast",
    "no_picture",
    "frozen",
    "resized",
    "smeared",
    "banded",
]
Caution = Literal["limited_scope", "thin_evidence", "lab_only", "needs_close_up", "check_buds", "unread_photo"]
Change = Literal["droop", "yellowing", "lost_canopy", "marks", "unfamiliar", "like_marked"]
Certainty = Literal["likely", "possible"]

FLAGGED: tuple[Status, ...] = ("finding", "worth_your_eyes")
LIKELY_FROM = 0.75
_ONLY_FOR = {
    "reason": "unreadable",
    "camera_fault": "unreadable",
    "changes": "worth_your_eyes",
    "normal_ageing": "worth_your_eyes",
}
_REASON_SPELLINGS = {
    "dark": "too_dark",
    "underexposed": "too_dark",
    "bright": "too_bright",
    "overexposed": "too_bright",
    "blur": "blurred",
    "blurry": "blurred",
    "too_blurry": "blurred",
    "obstructed": "blocked",
    "color_cast": "colour_cast",
    "single_colour": "colour_cast",
    "infrared": "colour_cast",
}


def _catalogue_in(info: ValidationInfo) -> Catalogue:
    return info.context if isinstance(info.context, Catalogue) else built_in_catalogue()


Label = Annotated[str, Field(min_length=1, max_length=80)]


class Verdict(BaseModel):
    """What the classifiers decided about one picture. Only `status` is required."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    status: Annotated[Status, one_of(Status)]
    crop: Label | None = None
    conditions: tuple[Label, ...] = Field(
        (), max_length=MAX_CONDITIONS, description="Catalogue ids, likeliest first. Only for a finding."
    )
    family: Label | None = Field(None, description="The cue that the conditions share. Alone, it means them all.")
    relation: Literal["one_of", "all_of"] = "one_of"
    confidence: Share | None = None
    reason: Annotated[Reason, one_of(Reason, _REASON_SPELLINGS)] | None = Field(
        None, description="Why the picture is unreadable."
    )
    cautions: tuple[Annotated[Caution, one_of(Caution)], ...] = Field(
        (), description="Warnings that the narration passes on."
    )
    camera_fault: bool = Field(False, description="The camera itself needs attention. Only for `unreadable`.")
    changes: tuple[Annotated[Change, one_of(Change)], ...] = Field(
        (), max_length=6, description="What a fixed camera saw change. Only for `worth_your_eyes`."
    )
    region: Region | None = Field(None, description="Where in the picture to look.")
    normal_ageing: bool = Field(False, description="The grower's answers fit old age. Only for `worth_your_eyes`.")
    basis: Literal["photo", "camera", "answers"] | None = Field(
        None,
        description="`camera` for a fixed camera, and `answers` for the walk-through. "
        "Unset, it is `camera` when a camera is named.",
    )
    camera: Label | None = Field(None, description="The grower's name for the camera.")
    plant: Label | None = Field(None, description="The grower's name for the plant.")
    time: datetime | None = None
    age_hours: int | None = Field(None, ge=1, strict=True, description="Set when an earlier verdict still stands.")
    gates: dict[Label, Share] = Field({}, max_length=32, description="Each gate's score, for people and logs.")
    runtime: Label | None = Field(None, description="What ran the image models: `onnxruntime`, `rknn`, or both.")
    packs: dict[Label, Label] = Field({}, max_length=32, description="The version of each pack that was used.")

    @field_validator("crop")
    @classmethod
    def _canonical_crop(cls, crop: str | None, info: ValidationInfo) -> str | None:
        return _catalogue_in(info).crop_id(crop or "") or None

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, fields: Any) -> Any:
        if not isinstance(fields, Mapping):
            return fields
        return {name: value for name, value in fields.items() if value is not None or name not in cls.model_fields}

    @field_validator("conditions")
    @classmethod
    def _known_conditions(cls, conditions: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        ids = tuple(_known_condition(name, _catalogue_in(info)) for name in conditions)
        if len(set(ids)) < len(ids):
            raise ValueError("a condition is listed twice")
        return ids

    @field_validator("family")
    @classmethod
    def _known_family(cls, family: str | None, info: ValidationInfo) -> str | None:
        families = _catalogue_in(info).families
        if family and as_id(family) not in families:
            raise ValueError(f"{family!r} is unknown{did_you_mean(family, families)}")
        return family and as_id(family)

    @model_validator(mode="after")
    def _no_contradiction(self, info: ValidationInfo) -> Self:
        catalogue = _catalogue_in(info)
        if self.status != "finding" and (self.conditions or self.family):
            field = "conditions" if self.conditions else "family"
            raise ValueError(f"{field}: only the status 'finding' may have this, and the status is {self.status!r}")
        if self.status == "finding" and not (self.conditions or self.family):
            raise ValueError("conditions: a finding needs at least one, or a family")
        if self.relation == "all_of" and not self.conditions:
            raise ValueError("relation: 'all_of' needs a list of conditions")
        for field, status in _ONLY_FOR.items():
            if getattr(self, field) and self.status != status:
                raise ValueError(
                    f"{field}: only the status {status!r} may have this, and the status is {self.status!r}"
                )
        if self.basis == "answers" and self.status not in ("finding", "healthy", "worth_your_eyes"):
            raise ValueError("basis: 'answers' can give only 'finding', 'healthy' or 'worth_your_eyes'")
        if self.family and self.conditions and (shared := catalogue.shared_family(self.conditions)) != self.family:
            hint = f"the valid one is {shared!r}" if shared else "they share none, so leave it out"
            raise ValueError(f"family: {self.family!r} does not fit {', '.join(self.conditions)}; {hint}")
        return self

    @classmethod
    def parse(cls, data: Any, catalogue: Catalogue | None = None) -> Self:
        """Validate decoded JSON against a catalogue, by default the built-in one."""
        if not isinstance(data, Mapping):
            raise VerdictError("A verdict must be a JSON object", 'Write one such as {"status": "healthy"}.')
        try:
            return cls.model_validate(data, context=catalogue)
        except ValidationError as error:
            fields = describe_fields(error, cls.model_fields)
            raise VerdictError(f"Invalid verdict: {fields}", "Correct that field.") from error

    @classmethod
    def from_scores(
        cls,
        scores: Mapping[str, float],
        *,
        ladder: Ladder | None = None,
        catalogue: Catalogue | None = None,
        **fields: Any,
    ) -> Self:
        """Make a verdict from any classifier's probabilities, keyed by condition id or `healthy`."""
        catalogue = catalogue or built_in_catalogue()
        shares: dict[str, float] = {}
        for label, score in scores.items():
            try:
                key = HEALTHY if as_id(label) == HEALTHY else _known_condition(label, catalogue)
            except ValueError as error:
                raise VerdictError(
                    f"Invalid scores: {error}", "Rename that class, or add it to your catalogue."
                ) from error
            if not 0 <= score <= 1:
                raise VerdictError(
                    f"Invalid scores: {label} has {score}",
                    "Give probabilities from 0 to 1 (softmax any logits).",
                )
            shares[key] = shares.get(key, 0) + float(score)
        if not shares:
            raise VerdictError("Invalid scores: there are none", "Give a probability for each class.")
        return cls.parse((ladder or Ladder()).verdict_fields(shares, catalogue) | fields, catalogue)

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        """The published JSON schema. It does not list condition ids, since a user's catalogue can add to them."""
        lists_conditions = {"required": ["conditions"], "properties": {"conditions": {"minItems": 1}}}
        has_family = {"required": ["family"], "properties": {"family": {"type": "string"}}}
        return (
            {"$schema": "https://json-schema.org/draft/2020-12/schema"}
            | cls.model_json_schema()
            | {
                "if": {"properties": {"status": {"const": "finding"}}},
                "then": {"anyOf": [lists_conditions, has_family]},
                "else": {"not": {"anyOf": [lists_conditions, has_family]}},
            }
        )

    def candidates(self, catalogue: Catalogue) -> tuple[str, ...]:
        """The conditions that a narration must name, and the only ones that it may."""
        return self.conditions or (catalogue.members(self.family) if self.family else ())

    def is_undecided(self, catalogue: Catalogue) -> bool:
        """True when the verdict lists several conditions, and means only one of them."""
        return len(self.candidates(catalogue)) > 1 and self.relation == "one_of"

    @property
    def certainty(self) -> Certainty:
        sure = (self.confidence or 0) >= LIKELY_FROM and not {"thin_evidence", "lab_only"} & set(self.cautions)
        return "likely" if sure else "possible"

    @property
    def from_fixed_camera(self) -> bool:
        return self.basis == "camera" or (self.basis is None and self.camera is not None)

    @property
    def is_flagged(self) -> bool:
        return self.status in FLAGGED

    @property
    def is_settled(self) -> bool:
        """False when the picture leaves the cause open, so that the walk-through is worth offering."""
        return self.status in ("finding", "healthy", "no_plant")

    @property
    def reassures(self) -> bool:
        """True when its narration would set a grower's mind at rest."""
        return self.status == "healthy" or self.normal_ageing

    @property
    def age(self) -> tuple[int, str] | None:
        """`age_hours` as it is said: in hours, and in days from two days on."""
        hours = self.age_hours
        return None if hours is None else (hours, "hour") if hours < 48 else (round(hours / 24), "day")

    @property
    def digest(self) -> str:
        """A hash of the verdict's content."""
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()[:32]

    def summary(self, catalogue: Catalogue) -> str:
        """One line of labels, for headings."""
        names = [catalogue.conditions[key].name for key in self.candidates(catalogue)]
        status = "no change" if self.status == "healthy" and self.from_fixed_camera else self.status
        parts = [
            "Camera fault" if self.camera_fault else status.capitalize(),
            self.reason or (None if self.from_fixed_camera else self.crop),
            (" or " if self.relation == "one_of" else " and ").join(names),
            ", ".join(self.changes),
            "normal ageing" if self.normal_ageing else None,
            "from your answers" if self.basis == "answers" else None,
            None if self.confidence is None else f"{self.confidence:.0%}",
        ]
        return " · ".join(filter(None, parts)).replace("_", " ")

    def to_json(self) -> dict[str, Any]:
        """The version and every field that is set."""
        return {"version": self.version} | self.model_dump(mode="json", exclude_defaults=True)


def _known_condition(name: str, catalogue: Catalogue) -> str:
    key = as_id(name)
    if key in catalogue.conditions:
        return key
    alias_of = catalogue.condition_named(name)
    raise ValueError(f"{name!r} is unknown{did_you_mean(alias_of or key, catalogue.conditions)}")
