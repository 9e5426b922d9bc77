"""A drawn plant in a drawn tent, for benchmarks, screenshots and tests that may hold no real photo."""

import io
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

SIZE = (480, 360)
_GREEN, _YELLOW = np.array([62, 128, 58]), np.array([176, 170, 62])
_LEAFLET = [(0, 0), (0.35, 0.11), (0.7, 0.08), (1, 0), (0.7, -0.08), (0.35, -0.11)]


def tent_scene(
    droop: float = 0,
    yellow: float = 0,
    tiers: int = 5,
    light: tuple[float, float, float] = (1, 1, 1),
    seed: int = 0,
    size: tuple[int, int] = SIZE,
) -> Image.Image:
    """`droop` and `yellow` run from 0 to 1. Each `seed` gives slightly different leaf angles and pixel noise."""
    chance, (width, height) = np.random.default_rng(seed), SIZE
    picture = Image.new("RGB", SIZE, (206, 208, 205))
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 318, width, height), (92, 94, 98))
    for pole in (36, 430):
        draw.rectangle((pole, 0, pole + 10, 318), (120, 122, 126))
    draw.polygon([(190, 282), (290, 282), (278, 348), (202, 348)], (150, 84, 58))
    draw.line((240, 284, 240, 60), (84, 116, 58), 5)
    for tier in range(tiers):
        for side in (-1, 1):
            length, base = 92 - 9 * tier, np.array([240 + side * (52 - 6 * tier), 246 - 44 * tier + 14 * droop])
            draw.line((240, 258 - 44 * tier, *base), (84, 116, 58), 3)
            for fan in (-2, -1, 0, 1, 2):
                angle = np.radians(fan * (30 - 20 * droop) + 80 * droop + chance.normal(0, 1.5))
                along, across = (
                    np.array([side * np.cos(angle), np.sin(angle)]),
                    np.array([-side * np.sin(angle), np.cos(angle)]),
                )
                colour = (_GREEN + (_YELLOW - _GREEN) * yellow) * (1 + 0.09 * fan + 0.04 * tier)
                outline = [tuple(base + length * (1 - 0.14 * abs(fan)) * (x * along + y * across)) for x, y in _LEAFLET]
                draw.polygon(outline, tuple(colour.astype(int).tolist()))
    pixels = np.asarray(picture.resize(size), np.float32) * np.array(light, np.float32)
    pixels += chance.integers(-2, 3, (*pixels.shape[:2], 1), np.int8)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def scene_jpeg(**scene: Any) -> bytes:
    file = io.BytesIO()
    tent_scene(**scene).save(file, "JPEG", quality=88)
    return file.getvalue()


def write_time_lapse(folder: Path, start: datetime, hours: range, scene_at: Callable[[int], dict[str, Any]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for hour in hours:
        path = folder / f"{start + timedelta(hours=hour):%Y%m%dT%H%M%S}.jpg"
        path.write_bytes(scene_jpeg(seed=hour, **scene_at(hour)))
