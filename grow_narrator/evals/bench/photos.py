"""Photos: against the usual stack, at the smallest and largest sizes, and a folder against the bare backbone."""

import io
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from grow_narrator.evals.bench.timing import (
    NARRATOR,
    Bench,
    Figures,
    command_seconds,
    median_ms,
    over_floor,
    scratch_home,
    seconds,
    side_by_side,
)
from grow_narrator.verdicts.chain import backbone
from grow_narrator.verdicts.chain.decode import decode
from grow_narrator.verdicts.chain.preprocess import centre_square, normalise
from grow_narrator.verdicts.host.downloads import hub_file
from grow_narrator.verdicts.host.onnx_session import OnnxSession

SIZES = {"0.3_megapixels": (640, 480), "48_megapixels": (8000, 6000)}


def bench_photos(bench: Bench) -> Figures:
    narrator, count = bench.narrator, 1000 if bench.large else 100
    jpegs = {name: camera_sized_jpeg(bench.photo, size) for name, size in SIZES.items()}
    small = jpegs["0.3_megapixels"]
    session, batch = (
        OnnxSession(backbone.backbone_file(), narrator.settings.threads),
        normalise(centre_square(decode(small))),
    )
    figures = _against_the_usual_stack(bench)
    figures["one_photo_in_python_ms"] = {
        name: median_ms(partial(narrator.examine, jpeg), bench.rounds) for name, jpeg in jpegs.items()
    }
    with scratch_home(bench) as home:
        (folder := home / "photos").mkdir()
        for number in range(count):
            (folder / f"{number}.jpg").write_bytes(small)
        check = (*NARRATOR, "check", "--json")
        cold, warm = (command_seconds(*check, folder / "0.jpg") for _ in range(2))
        figures["check_command_ms"] = {"narration_new": round(1000 * cold), "narration_stored": round(1000 * warm)}
        figures[f"check_command_on_{count}_photos"] = over_floor(
            lambda: command_seconds(*check, "--no-narration", folder),
            lambda: sum(seconds(lambda: session.run({"pixels": batch})) for _ in range(count)),
            rounds=1,
            warm_up=False,
        )
    return figures


def camera_sized_jpeg(photo: Path | None, size: tuple[int, int]) -> bytes:
    """The photo, or a leaf-coloured pattern, at this size with a sensor's grain."""
    chance = np.random.default_rng(0)
    source = (
        decode(photo, size[1]) if photo else Image.fromarray(chance.integers(0, (120, 220, 90), (90, 120, 3), np.uint8))
    )
    pixels = np.asarray(ImageOps.fit(source, size)).astype(np.int16)
    grain = chance.integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    file = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue()


def _against_the_usual_stack(bench: Bench) -> Figures:
    """Our whole chain against only the decoding and backbone of the usual stack."""
    narrator, rounds, jpeg = bench.narrator, bench.rounds, camera_sized_jpeg(bench.photo, (4000, 3000))
    about = {"megabytes": round(len(jpeg) / 1e6, 1), "status": narrator.examine(jpeg).verdict.status}
    if not (find_spec("torch") and find_spec("transformers")):
        ours = median(seconds(lambda: narrator.examine(jpeg)) for _ in range(rounds))
        return {"photo": {"ours_ms": round(1000 * ours, 1), "theirs": "not measured: scripts/install bench"} | about}

    import torch
    import transformers

    torch.set_num_threads(narrator.settings.threads)
    stack: Any = transformers
    stack.logging.disable_progress_bar()
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        folder = hub_file(backbone.REPOSITORY, name).parent
    processor, model = (
        stack.BitImageProcessorPil.from_pretrained(folder),
        stack.AutoModel.from_pretrained(folder),
    )

    def usual_stack() -> None:
        with torch.inference_mode():
            model(**processor(Image.open(io.BytesIO(jpeg)), return_tensors="pt"))

    usual_stack()
    pairs = [(seconds(lambda: narrator.examine(jpeg)), seconds(usual_stack)) for _ in range(rounds)]
    return {"photo": side_by_side([ours for ours, _ in pairs], [theirs for _, theirs in pairs]) | about}
