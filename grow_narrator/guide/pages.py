"""The guide: the catalogue as reference pages, found by any name that the checker knows."""

from grow_narrator.app.narrator import Narrator
from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, did_you_mean
from grow_narrator.host.names import as_id
from grow_narrator.tent.records import GuidePage
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.pack_cards import Card

_URGENCY = {"high": "Act today", "medium": "Act within two or three days", "low": "Act within a week"}


def look_up(narrator: Narrator, name: str, crop: str | None = None) -> list[GuidePage]:
    catalogue, key = narrator.catalogue, as_id(name)
    if not key:
        return [_index(catalogue), *(_crop_page(narrator, known) for known in narrator.pack_folders)]
    if catalogue.crop_id(key) in {*catalogue.crops, *narrator.pack_folders}:
        return [_crop_page(narrator, catalogue.crop_id(key))]
    crop = crop and catalogue.crop_id(crop)
    if key in catalogue.conditions or key in catalogue.families:
        matches = list(catalogue.members(key) or [key])
    else:
        meanings = narrator.checker.asked_about(Verdict(status="learning"), name)
        matches = [known for known in catalogue.conditions if any(known in meaning.allowed_by for meaning in meanings)]
        if meanings and not matches:
            raise InputError(
                f"The guide has no entry for {name!r}",
                "Ask a local adviser, or add it to your catalogue.toml.",
            )
    if not matches:
        raise InputError(
            f"The guide has no entry for {name!r}{did_you_mean(key, catalogue.conditions)}",
            "Run `narrator guide` for the index.",
        )
    return [_condition_page(catalogue, match, crop) for match in matches]


def _index(catalogue: Catalogue) -> GuidePage:
    by_category: dict[str, list[str]] = {}
    for entry in catalogue.conditions.values():
        by_category.setdefault(entry.category.replace("_", " ").capitalize(), []).append(entry.name)
    return GuidePage(
        title="all conditions", rows=[(category, ", ".join(names)) for category, names in by_category.items()]
    )


def _crop_page(narrator: Narrator, crop: str) -> GuidePage:
    conditions = narrator.catalogue.conditions
    card = Card.read(narrator.pack_folders[crop]) if crop in narrator.pack_folders else None
    known = (
        [key for key in card.classes if key != HEALTHY and key in conditions] if card and not card.why_in_shadow else []
    )
    kinds = set(narrator.catalogue.kinds_of(crop))
    others = [entry.name for key, entry in conditions.items() if key not in known and kinds & set(entry.crops)]
    if not known:
        return GuidePage(
            title=crop,
            rows=[("Photos can show", "nothing yet: there is no trusted model for this crop")]
            + [("Known to affect it", ", ".join(others))] * bool(others),
        )
    missing = {entry.category for entry in conditions.values() if not entry.crops} - {
        conditions[key].category for key in known
    }
    gaps = [f"any {category.replace('_', ' ')} problem" for category in sorted(missing)]
    return GuidePage(
        title=crop,
        rows=[
            ("Photos can show", ", ".join(conditions[key].name for key in known)),
            ("They cannot show", ", ".join([*others, *gaps, "anything else"])),
        ],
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
