"""A 12-megapixel photo in each usual format: our whole chain, against only Pillow, transformers and torch."""

import io
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from PIL import Image

from grow_narrator.bench.inputs import TWELVE_MEGAPIXELS, camera_sized, photo_formats
from grow_narrator.bench.timing import Bench, Figures, median_ms, seconds, side_by_side
from grow_narrator.host.downloads import hub_file
from grow_narrator.vision import backbone


def run(bench: Bench) -> Figures:
    usual_stack, figures = _usual_stack(bench.narrator.settings.threads), dict[str, dict[str, Any]]()
    for name, saving in photo_formats(bench.large).items():
        photo = camera_sized(bench.photo, TWELVE_MEGAPIXELS, **saving)
        ours = partial(bench.narrator.examine, photo)
        row: dict[str, Any] = {"megabytes": round(len(photo) / 1e6, 1), "status": ours().verdict.status}
        if usual_stack:
            usual_stack(photo)
            pairs = [(seconds(ours), seconds(partial(usual_stack, photo))) for _ in range(bench.rounds)]
            row |= side_by_side(*map(list, zip(*pairs, strict=True)))
        else:
            row |= {"ours_ms": median_ms(ours, bench.rounds), "theirs": "not measured; run: scripts/install bench"}
        figures[f"photo_as_{name}"] = row
    return figures


def _usual_stack(threads: int) -> Callable[[bytes], None] | None:
    if not (find_spec("torch") and find_spec("transformers")):
        return None
    import torch
    import transformers

    torch.set_num_threads(threads)
    stack: Any = transformers
    stack.logging.disable_progress_bar()
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        folder = hub_file(backbone.REPOSITORY, name).parent
    processor, model = stack.BitImageProcessorPil.from_pretrained(folder), stack.AutoModel.from_pretrained(folder)

    def run_on(photo: bytes) -> None:
        with torch.inference_mode():
            model(**processor(Image.open(io.BytesIO(photo)), return_tensors="pt"))

    return run_on
