"""Wrapping someone's own ONNX classifier as a pack."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import ValidationError

from grow_narrator.verdicts.catalogue import Catalogue
from grow_narrator.verdicts.chain.runtimes import Runtimes
from grow_narrator.verdicts.chain.specialists import ONNX_FILE, OnnxSpecialist
from grow_narrator.verdicts.host.errors import PackError, describe_fields
from grow_narrator.verdicts.host.onnx_session import OnnxSession
from grow_narrator.verdicts.host.user_text import read_text
from grow_narrator.verdicts.ladder import class_id
from grow_narrator.verdicts.pack_cards import Card, Preprocessing


def import_classifier(
    model: Path,
    labels_file: Path,
    crop: str,
    catalogue: Catalogue,
    folder: Path,
    *,
    trusted: bool,
    **preprocessing: Any,
) -> Card:
    """Preprocessing that is None is read from the model's input shape, or takes its usual value."""
    classes = tuple(class_id(line, catalogue) for line in read_text(labels_file).splitlines() if line.strip())
    if not model.is_file():
        raise PackError(f"There is no file at {model}", "Check the path.")
    stated = {name: value for name, value in preprocessing.items() if value is not None}
    try:
        card = Card(
            crop=crop,
            version=hashlib.sha256(model.read_bytes()).hexdigest()[:8],
            kind="onnx",
            classes=classes,
            preprocessing=Preprocessing(**(_from_input_shape(model) | stated)),
            trusted_by_owner=trusted,
        )
    except ValidationError as error:
        raise PackError(f"Invalid option: {describe_fields(error)}", "Correct it.") from error
    shutil.copyfile(model, folder / ONNX_FILE)
    # A trial run turns a wrong size or label count into an error now, and not at the first photo.
    OnnxSpecialist(card, folder, Runtimes(threads=1))(Image.new("RGB", (256, 256), "green"))
    card.write(folder)
    return card


def _from_input_shape(model: Path) -> dict[str, Any]:
    shapes = list(OnnxSession(model, threads=1).input_shapes.values())
    if len(shapes) != 1 or len(shapes[0]) != 4:
        raise PackError(
            f"{model} does not take one batch of pictures", "Export it with a single four-dimensional input."
        )
    side = shapes[0][2]
    return {"layout": "nhwc" if shapes[0][3] == 3 else "nchw"} | ({"side": side} if isinstance(side, int) else {})
