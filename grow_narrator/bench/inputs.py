"""What the benchmarks are fed: drawn at random, and not the cases that anything was fitted to."""

import io
import random
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, get_args

import numpy as np
from PIL import Image, ImageOps

from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.tent.cameras import ARCHIVE, Camera
from grow_narrator.tent.sources.frames import Frame
from grow_narrator.tent.store.padding import pad_history
from grow_narrator.tent.tent import Tent
from grow_narrator.verdicts.verdict import Change, Reason, Status, Verdict
from grow_narrator.vision.decode import decode

A_WEEK = 7 * 144

FIVE_YEARS = 5 * 365 * 144
"""`A_WEEK` and `FIVE_YEARS` are numbers of frames, at one every ten minutes."""

SIZES = {"0.3_megapixels": (640, 480), "48_megapixels": (8000, 6000)}
TWELVE_MEGAPIXELS = (4000, 3000)
_FORMATS: dict[str, dict[str, Any]] = {
    "jpeg": {},
    "progressive_jpeg": {"progressive": True},
    "heic": {
        "kind": "HEIF",
        "quality": 50,
        "tile_size": 512,
        "thumbnails": [320],
        "enc_params": {"preset": "ultrafast"},
    },
    "webp": {"kind": "WEBP", "method": 0},
    "png": {"kind": "PNG", "compress_level": 1},
}
QUESTIONS = (
    "is she doing alright?",
    "What's my next move here?",
    "what causes that",
    "Are you certain about this?",
    "Do I need to deal with it tonight?",
    "Any better than last week?",
    "How many ml should I use?",
    "Is the fruit OK to give my kids?",
    "Do you think it's whitefly?",
    "What's the capital of Peru?",
)
NIGHT = (0.04, 0.04, 0.04)
"""The `light` of a drawn scene with the lamps off, as gains for red, green and blue."""


def random_verdict(catalogue: Catalogue, chance: random.Random, status: Status | None = None) -> Verdict:
    status, crop = status or chance.choice(get_args(Status)), chance.choice(list(catalogue.crops))
    fields: dict[str, Any] = {"status": status, "crop": crop}
    if status == "finding":
        possible = [key for key, entry in catalogue.conditions.items() if not entry.crops or crop in entry.crops]
        fields["conditions"] = chance.sample(possible, chance.choice((1, 1, 2, 3)))
        fields["confidence"] = round(chance.uniform(0.5, 0.99), 2)
    elif status == "unreadable":
        fields["reason"] = chance.choice(get_args(Reason))
    elif status in ("healthy", "worth_your_eyes", "learning") and chance.random() < 0.5:
        fields["camera"] = f"Tent {chance.randint(1, 16)}"
        fields["changes"] = chance.sample(get_args(Change), 1) if status == "worth_your_eyes" else []
    return Verdict.parse(fields, catalogue)


def distinct_verdicts(catalogue: Catalogue, chance: random.Random, count: int, status: Status | None) -> list[Verdict]:
    """`count` different random verdicts, or fewer if the status does not give that many."""
    drawn = (random_verdict(catalogue, chance, status) for _ in range(20 * count))
    return list({(one.status, one.crop, one.conditions, one.reason): one for one in drawn}.values())[:count]


def photo_formats(large: bool) -> dict[str, dict[str, Any]]:
    """The photo formats to time, each with the options that `camera_sized` needs to save it."""
    return _FORMATS if large else {"jpeg": _FORMATS["jpeg"]}


def camera_sized(photo: Path | None, size: tuple[int, int], kind: str = "JPEG", **saving: Any) -> bytes:
    """The photo, or a leaf-coloured pattern, at this size with a sensor's grain."""
    chance = np.random.default_rng(0)
    source = (
        decode(photo, size[1]) if photo else Image.fromarray(chance.integers(0, (120, 220, 90), (90, 120, 3), np.uint8))
    )
    pixels = np.asarray(ImageOps.fit(source, size)).astype(np.int16)
    grain = chance.integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    file = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(file, kind, **{"quality": 90} | saving)
    return file.getvalue()


def confirmed_camera(tent: Tent, name: str, wilts: bool = False) -> Camera:
    """Add a camera with a confirmed baseline and a day's frames, ending at the present time."""
    camera, now = tent.add_camera(name, ARCHIVE, crop="cannabis"), datetime.now()
    for number in range(8):
        jpeg = scene_jpeg(seed=number, droop=1 if wilts and number > 3 else 0)
        tent.intake.ingest(camera, Frame(jpeg, now - timedelta(hours=3 * (7 - number)), "drawn"))
        if number == 2:
            tent.confirm(camera.id)
    return camera


def lengthen_history(tent: Tent, camera: str, readings: int) -> None:
    """Pad the history to `readings` with older copies of the camera's first judged reading, each with a narration."""
    status = tent.status(camera)
    pad_history(tent.history, status.id, readings, status.narration)
