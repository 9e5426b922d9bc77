"""The guide: the catalogue as reference pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pydantic import BaseModel

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, did_you_mean
from grow_narrator.host.names import as_id

_URGENCY = {"high": "Act today", "medium": "Act within two or three days", "low": "Act within a week"}


class GuidePage(BaseModel, frozen=True):
    title: str
    rows: list[tuple[str, str]]


@dataclass(frozen=True)
class Guide:
    catalogue: Catalogue
    shown_by_photos: Mapping[str, Callable[[], list[str]]]
    """For each crop with a pack, a way to get the conditions that its photos can show."""
    conditions_named_in: Callable[[str], set[str] | None]
    """The conditions that a text may mean, by any nickname. None if it names none at all."""

    def look_up(self, name: str, crop: str | None = None) -> list[GuidePage]:
        """The pages on a condition, family or crop. With no name, the index."""
        catalogue, key = self.catalogue, as_id(name)
        if not key:
            return [_index(catalogue), *map(self._crop_page, self.shown_by_photos)]
        if catalogue.crop_id(key) in {*catalogue.crops, *self.shown_by_photos}:
            return [self._crop_page(catalogue.crop_id(key))]
        crop = crop and catalogue.crop_id(crop)
        return [_condition_page(catalogue, match, crop) for match in self._conditions_called(name)]

    def _conditions_called(self, name: str) -> list[str]:
        catalogue, key = self.catalogue, as_id(name)
        if key in catalogue.conditions or key in catalogue.families:
            return list(catalogue.members(key) or [key])
        if (named := self.conditions_named_in(name)) is None:
            raise InputError(
                f"The guide has no entry for {name!r}{did_you_mean(key, catalogue.conditions)}",
                "Run `narrator guide` for the index.",
            )
        if not (matches := [known for known in catalogue.conditions if known in named]):
            raise InputError(
                f"The guide has no entry for {name!r}", "Ask a local adviser, or add it to your catalogue.toml."
            )
        return matches

    def _crop_page(self, crop: str) -> GuidePage:
        conditions, kinds = self.catalogue.conditions, set(self.catalogue.kinds_of(crop))
        shown = [key for key in self.shown_by_photos.get(crop, list)() if key in conditions]
        others = [entry.name for key, entry in conditions.items() if key not in shown and kinds & set(entry.crops)]
        if not shown:
            rows = [("Photos can show", "nothing yet: there is no trusted model for this crop")]
            if others:
                rows.append(("Known to affect it", ", ".join(others)))
            return GuidePage(title=crop, rows=rows)
        on_any_crop = {entry.category for entry in conditions.values() if not entry.crops}
        never_shown = on_any_crop - {conditions[key].category for key in shown}
        gaps = [f"any {category.replace('_', ' ')} problem" for category in sorted(never_shown)]
        return GuidePage(
            title=crop,
            rows=[
                ("Photos can show", ", ".join(conditions[key].name for key in shown)),
                ("They cannot show", ", ".join([*others, *gaps, "anything else"])),
            ],
        )


def _index(catalogue: Catalogue) -> GuidePage:
    by_category: dict[str, list[str]] = {}
    for entry in catalogue.conditions.values():
        by_category.setdefault(entry.category.replace("_", " ").capitalize(), []).append(entry.name)
    return GuidePage(
        title="all conditions", rows=[(category, ", ".join(names)) for category, names in by_category.items()]
    )


def _condition_page(catalogue: Catalogue, key: str, crop: str | None) -> GuidePage:
    entry = catalogue.advice(key, crop)
    lookalikes = [catalogue.conditions[other].name for other in catalogue.members(entry.family or "") if other != key]
    rows = {
        "Kind": entry.category.replace("_", " "),
        "Crops": ", ".join(entry.crops) or "any",
        "Usual cause": entry.cause,
        "Usual signs": entry.signs,
        "To check": entry.check,
        "First step": entry.step,
        "If confirmed": entry.confirmed,
        "Urgency": _URGENCY[entry.urgency],
        "Looks like": ", ".join(lookalikes),
    }
    return GuidePage(
        title=entry.name, rows=[(heading, text[0].upper() + text[1:]) for heading, text in rows.items() if text]
    )
