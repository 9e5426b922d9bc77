"""Wrapping someone's own ONNX classifier as a pack."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import ValidationError

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import PackError, describe_fields
from grow_narrator.host.names import as_id
from grow_narrator.host.user_text import read_text
from grow_narrator.verdicts.ladder import class_id
from grow_narrator.vision.pack_cards import Card, Preprocessing
from grow_narrator.vision.photo.export_facts import Export, read_export
from grow_narrator.vision.photo.specialists import ONNX_FILE, OnnxSpecialist
from grow_narrator.vision.runtimes import Runtimes

_FLAGS = ("side", "fit", "channels", "mean", "std", "output")


def import_classifier(
    model: Path,
    labels_file: Path,
    crop: str,
    catalogue: Catalogue,
    folder: Path,
    *,
    trusted: bool,
    **preprocessing: Any,
) -> tuple[Card, list[str]]:
    """Write the pack to `folder`, and return its card and notes on its preprocessing.

    A preprocessing option that is None is read from the model, or else takes its default.
    """
    classes = tuple(class_id(line, catalogue) for line in read_text(labels_file).splitlines() if line.strip())
    if not model.is_file():
        raise PackError(f"There is no file at {model}", "Check the path.")
    stated = {name: value for name, value in preprocessing.items() if value is not None}
    export = read_export(model)
    _require_same_order(classes, export, catalogue, labels_file)
    try:
        used = Preprocessing(**(export.preprocessing | stated))
        card = Card(
            crop=crop,
            version=hashlib.sha256(model.read_bytes() + repr((classes, used)).encode()).hexdigest()[:8],
            kind="onnx",
            classes=classes,
            preprocessing=used,
            trusted_by_owner=trusted,
        )
    except ValidationError as error:
        raise PackError(f"Invalid option: {describe_fields(error)}", "Correct it.") from error
    shutil.copyfile(model, folder / ONNX_FILE)
    # A trial run turns a wrong size or label count into an error now, and not at the first photo.
    OnnxSpecialist(card, folder, Runtimes(threads=1))(Image.new("RGB", (256, 256), "green"))
    card.write(folder)
    notes = _provenance(used, export, stated)
    if export.labels and export.labels != list(classes):
        pairs = ", ".join(f"{own!r} as {given}" for own, given in zip(export.labels, classes, strict=False))
        notes.append(f"Check that the model's own labels are read rightly: {pairs}.")
    return card, notes


def _require_same_order(classes: tuple[str, ...], export: Export, catalogue: Catalogue, labels_file: Path) -> None:
    """Refuse labels in a different order from the model's own, since a swap could call a sick leaf healthy."""
    for place, (given, own_label) in enumerate(zip(classes, export.labels, strict=False), 1):
        own = _class_meant_by(own_label, classes, catalogue)
        if own and own != given:
            raise PackError(
                f"Label {place} in {labels_file} is {given}, but the model calls that output {own_label!r}",
                f"List the labels in the model's order: {', '.join(export.labels)}.",
            )


def _class_meant_by(label: str, classes: tuple[str, ...], catalogue: Catalogue) -> str | None:
    """The class that a label such as "Tomato___Late_blight" names, or None unless it names exactly one."""
    words = f"_{as_id(label)}_"
    held = {key for key in classes if f"_{key}_" in words and not re.search(rf"_(?:not|non?)_{key}_", words)}
    held |= {key for key in classes if key == catalogue.condition_named(label)}
    return held.pop() if len(held) == 1 else None


def _provenance(used: Preprocessing, export: Export, stated: dict[str, Any]) -> list[str]:
    """Where each part of the preprocessing came from, as the flags that would set it."""

    def flags(names: Iterable[str]) -> str:
        values = {name: getattr(used, name) for name in _FLAGS if name in names}
        return " ".join(
            f"--{name} {' '.join(f'{one:g}' for one in value) if isinstance(value, tuple) else value}"
            for name, value in values.items()
            if value is not None
        )

    maker = f" (an export from {export.maker})" if export.maker else ""
    lines = {
        f"Read from the model{maker}: {{}}": flags(export.preprocessing.keys() - stated.keys()),
        "As you gave: {}": flags(stated),
        "Assumed, since the model does not say: {}. If it was trained otherwise, its verdicts will be wrong, "
        "so import it again with the right flags.": flags(set(_FLAGS) - export.preprocessing.keys() - stated.keys()),
    }
    return [line.format(listed) for line, listed in lines.items() if listed]
