"""The conditions, families and crops that a verdict may name, and the advice for each."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)

from grow_narrator.host.errors import SettingsError, describe_fields, did_you_mean
from grow_narrator.host.names import as_id, one_of
from grow_narrator.host.user_text import read_toml

BUILT_IN = Path(__file__).with_suffix(".toml")

Category = Literal[
    "deficiency", "excess", "environment", "pest", "fungal", "water_mould", "bacterial", "viral", "protist"
]
Urgency = Literal["high", "medium", "low"]
_BAN_ON_CONSUMING = re.compile(
    r"\b(?:never|do not|don.t|must not) (?:\w+,? (?:or )?){0,2}(?:eat|smoke|consume|vape)\b", re.I
)


def _as_clause(text: str) -> str:
    clause = " ".join(text.split()).removesuffix(".")
    if not clause or re.search(r"[.!?](\s|$)", clause):
        raise ValueError("write one phrase, since it becomes part of a longer sentence")
    return clause


def _mid_sentence(clause: str) -> str:
    return re.sub(r"^[A-Z](?=[a-z ])", lambda first: first[0].lower(), clause)


Id = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Name = Annotated[str, StringConstraints(max_length=200), AfterValidator(_as_clause)]
Clause = Annotated[Name, AfterValidator(_mid_sentence)]


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Crop(_Entry):
    name: Name
    aliases: tuple[str, ...] = ()
    slang: tuple[str, ...] = ()
    """Words that mean this crop when a crop is asked for, and something else in a sentence, as "pot" does."""
    kind_of: Id | None = None


class Family(_Entry):
    """A group of conditions that look alike. `cue` describes the sign that they share."""

    cue: Clause


class CropAdvice(_Entry):
    """What differs about a condition on one crop."""

    category: Annotated[Category, one_of(Category)] | None = None
    signs: Clause | None = None
    tell: Clause | None = None
    check: Clause | None = None
    step: Clause | None = None
    confirmed: Clause | None = None
    cause: Clause | None = None


class Condition(_Entry):
    name: Name
    category: Annotated[Category, one_of(Category)]
    family: Id | None = None
    crops: tuple[Id, ...] = ()
    urgency: Annotated[Urgency, one_of(Urgency)]
    signs: Clause
    tell: Clause | None = None
    check: Clause
    step: Clause
    confirmed: Clause | None = None
    cause: Clause | None = None
    aliases: tuple[Name, ...] = ()
    remedies: tuple[Name, ...] = ()
    on: dict[Id, CropAdvice] = {}

    @property
    def forbids_consuming(self) -> bool:
        """True when its advice says never to eat or smoke something, which makes the answer to "can I?" a firm no."""
        return any(_BAN_ON_CONSUMING.search(advice or "") for advice in (self.step, self.confirmed, self.check))


class Catalogue(_Entry):
    crops: dict[Id, Crop]
    families: dict[Id, Family]
    conditions: dict[Id, Condition]

    @model_validator(mode="after")
    def _references_exist(self) -> Self:
        for key, condition in self.conditions.items():
            if condition.family and condition.family not in self.families:
                hint = did_you_mean(condition.family, self.families)
                raise ValueError(f"conditions.{key}.family: {condition.family!r} is unknown{hint}")
            for crop in condition.on.keys() - self.crops.keys():
                raise ValueError(f"conditions.{key}.on: {crop!r} is unknown{did_you_mean(crop, self.crops)}")
        for family in self.families:
            if not self.members(family):
                raise ValueError(f"families.{family}: no condition belongs to it")
        return self

    def members(self, family: str) -> tuple[str, ...]:
        return tuple(key for key, condition in self.conditions.items() if condition.family == family)

    def shared_family(self, conditions: Iterable[str]) -> str | None:
        families = {self.conditions[key].family for key in conditions}
        return families.pop() if len(families) == 1 else None

    def condition_named(self, name: str) -> str | None:
        """The id of the condition that has this name or alias."""
        key = as_id(name)
        return next(
            (known for known, entry in self.conditions.items() if key in map(as_id, (entry.name, *entry.aliases))),
            None,
        )

    def crop_id(self, name: str) -> str:
        """The catalogue's id for a crop, however it is called. Any other name is kept, as an id."""
        key = as_id(name)
        return next((self._crop_names[form] for form in _plain_forms(key) if form in self._crop_names), key)

    @cached_property
    def _crop_names(self) -> dict[str, str]:
        """Each name, alias and slang word, mapped to its crop's id. A crop's own id wins over another's alias."""
        names = {
            as_id(name): key for key, crop in self.crops.items() for name in (crop.name, *crop.aliases, *crop.slang)
        }
        return names | {key: key for key in self.crops}

    def crops_owned_in(self, text: str) -> set[str]:
        """The crops that a message calls "my" or "our"."""
        slang = {word + ending for crop in self.crops.values() for word in crop.slang for ending in ("", "s")}
        owned = set()
        for first, second in re.findall(r"\b(?:my|our) (?=(\w+)( \w+)?)", text.lower()):
            crops = [self.crop_id(name) for name in (first + second, first) if name not in slang]
            owned.update([crop for crop in crops if crop in self.crops][:1])
        return owned

    def kinds_of(self, crop_id: str | None) -> list[str]:
        """The crop's id, followed by the broader crop that it is a kind of, if any: ["kale", "brassica"]."""
        crop = self.crops.get(crop_id or "")
        return list(filter(None, [crop_id, crop.kind_of if crop else None]))

    def advice(self, condition_id: str, crop_id: str | None) -> Condition:
        """A condition's entry as it applies to one crop."""
        condition = self.conditions[condition_id]
        own = next((condition.on[kind] for kind in self.kinds_of(crop_id) if kind in condition.on), None)
        return condition.model_copy(update=own.model_dump(exclude_none=True)) if own else condition


def _plain_forms(key: str) -> list[str]:
    """A crop's name as typed, and then without a plural ending or a word such as "plants"."""
    bare = re.sub(r"_(?:plant|tree|bush|vine|seedling|crop)(?:e?s)?$", "", key)
    return [
        form
        for name in (key, bare)
        for form in (name, name.removesuffix("s"), re.sub(r"ies$", "y", name).removesuffix("es"))
    ]


def _merge(base: dict[str, Any], addition: dict[str, Any]) -> dict[str, Any]:
    """`base` with `addition` applied: tables are merged, lists are extended and single values are replaced."""
    merged = dict(base)
    for key, value in addition.items():
        current = merged.get(key)
        if isinstance(current, dict) and isinstance(value, dict):
            merged[key] = _merge(current, value)
        elif isinstance(current, list) and isinstance(value, list):
            merged[key] = current + value
        else:
            merged[key] = value
    return merged


@cache
def built_in_catalogue() -> Catalogue:
    return Catalogue.model_validate(read_toml(BUILT_IN))


def load_catalogue(additions: Iterable[Path] = ()) -> Catalogue:
    """The built-in catalogue, extended by each file in turn."""
    catalogue = built_in_catalogue()
    for path in additions:
        try:
            catalogue = Catalogue.model_validate(_merge(catalogue.model_dump(mode="json"), read_toml(path)))
        except ValidationError as error:
            fields = describe_fields(error, [*Catalogue.model_fields, *Condition.model_fields])
            raise SettingsError(f"{path}: {fields}", "Correct that entry.") from error
    return catalogue
