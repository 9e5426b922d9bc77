"""Made-up camera views. They share no photo and no painting code with the camera suite, which tests what they teach."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.camera.light import leaf_mask

Chance = np.random.Generator
Item = TypeVar("Item")
_SIZES = ((512, 384), (512, 384), (512, 288), (300, 512))
_WHITES = ((232, 232, 225), (215, 215, 210), (240, 240, 240))
_BROWNS = ((115, 72, 38), (80, 55, 30), (150, 110, 60))
_PALE_YELLOWS = ((214, 210, 165), (220, 210, 120))
_NARROWEST_MARK, _WIDEST_MARK = 1.6, 22
"""In pixels of the view."""


@dataclass(frozen=True)
class Placed:
    photo: Image.Image
    short_side: float
    centre: tuple[float, float]
    """As shares of the view's sides."""


@dataclass(frozen=True)
class Collage:
    """One view, which can be drawn many times over as its plants grow and its light changes."""

    backdrop: Image.Image
    plants: list[Placed]
    is_cut_out: bool
    """Whether only the leaves of each photo are pasted."""
    softness: float

    @classmethod
    def random(cls, plants: Sequence[Sequence[Path]], backdrops: Sequence[Path], chance: Chance) -> Self:
        """Each group of `plants` is drawn from equally often."""
        size = _one_of(_SIZES, chance)
        if chance.random() < 0.7:
            backdrop = _without_green(Image.open(_one_of(backdrops, chance)).convert("RGB").resize(size))
        else:
            backdrop = Image.new("RGB", size, (_one_of((20, 120, 235, 250), chance),) * 3)
        count = _one_of((1, 1, 2, 4, 7), chance)
        placed = [
            Placed(
                Image.open(_one_of(_one_of(plants, chance), chance)).convert("RGB"),
                chance.uniform(0.4, 1.2) * min(size) / count**0.75,
                (chance.uniform(0.15, 0.85), chance.uniform(0.15, 0.85)) if count > 1 else (0.5, 0.5),
            )
            for _ in range(count)
        ]
        return cls(backdrop, placed, chance.random() < 0.65, _one_of((0, 0, 0.5, 1.2), chance))

    def draw(self, chance: Chance, marked: float = 0, wilted: float = 0) -> Image.Image:
        """`marked` is the share of the leaves that marks cover, and `wilted` runs from 0 to 1."""
        view, growth, wilt_seed = self.backdrop.copy(), chance.uniform(0.72, 1.35), chance.integers(2**32)
        for plant in self.plants:
            scale = plant.short_side * growth / min(plant.photo.size)
            layer = plant.photo.resize((round(plant.photo.width * scale), round(plant.photo.height * scale)))
            layer.putalpha(_mask_of(_leaves(layer)).filter(ImageFilter.MedianFilter(3)) if self.is_cut_out else 255)
            layer = layer.rotate(chance.uniform(-12, 12), Image.Resampling.BICUBIC)
            layer = _wilt(layer, wilted, np.random.default_rng(wilt_seed)) if wilted else layer
            left, top = np.multiply(plant.centre, view.size) - np.divide(layer.size, 2) + chance.uniform(-8, 8, 2)
            view.paste(layer, (round(left), round(top)), layer)
        return _photographed(_mark(view, marked, chance) if marked else view, self.softness, chance)


def _mark(view: Image.Image, share: float, chance: Chance) -> Image.Image:
    pixels, leaves = np.array(view, np.float32), _leaves(view)
    width = float(np.exp(chance.uniform(np.log(_NARROWEST_MARK), np.log(_WIDEST_MARK))))
    spots = (
        _round_spots(view.size, width, share, chance)
        if chance.random() < 0.5
        else _blotches(view.size, width, share, chance)
    )
    opacity = np.asarray(_mask_of(spots & leaves).filter(ImageFilter.GaussianBlur(chance.uniform(0, 0.8)))) / 255
    colour = np.array(_one_of((*_WHITES, *_BROWNS, *_PALE_YELLOWS), chance)) * chance.uniform(0.85, 1.1)
    lit = colour * min(np.percentile(pixels.mean(axis=2), 90) / 200, 1)
    return _picture(pixels + (lit - pixels) * opacity[..., None] * chance.uniform(0.55, 1))


def _round_spots(size: tuple[int, int], width: float, share: float, chance: Chance) -> np.ndarray:
    spots = Image.new("1", size)
    pen = ImageDraw.Draw(spots)
    count = -np.log1p(-share) * size[0] * size[1] / (np.pi * (width / 2 + 0.5) ** 2)
    for x, y, reach in chance.uniform((0, 0, 0.3 * width), (*size, 0.7 * width), (round(count), 3)).tolist():
        pen.ellipse((x - reach, y - reach, x + reach, y + reach), 1)
    return np.asarray(spots)


def _blotches(size: tuple[int, int], width: float, share: float, chance: Chance) -> np.ndarray:
    field = _noise(size, width, chance) + 0.4 * _noise(size, width / 2, chance)
    return np.asarray(field > np.quantile(field, 1 - share))


def _wilt(layer: Image.Image, amount: float, chance: Chance) -> Image.Image:
    """From the side, leaves fold down about their stems. From above they curl up, and show less of themselves."""
    (width, height), pixels = layer.size, np.asarray(layer)
    rows, columns = np.mgrid[:height, :width].astype(np.float32)
    if chance.random() < 0.6:
        span = width / _one_of((1, 1, 2, 3, 5), chance)
        from_stem = columns % span - span / 2
        columns += from_stem * amount * chance.uniform(0.2, 0.9)
        rows -= np.abs(from_stem) * amount * chance.uniform(0.7, 1.6)
        rows += (height / 4 - rows) * amount * chance.uniform(0, 0.3)
        curl = chance.uniform(0, 0.4)
    else:
        curl = chance.uniform(0.6, 1)
    wrinkle = min(layer.size) / chance.uniform(8, 25)
    rows += _noise(layer.size, wrinkle, chance) * wrinkle * amount * curl
    columns += _noise(layer.size, wrinkle, chance) * wrinkle * amount * curl
    is_inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    bent = pixels[rows.astype(int).clip(0, height - 1), columns.astype(int).clip(0, width - 1)] * is_inside[..., None]
    depth = np.asarray(Image.fromarray(bent[..., 3]).filter(ImageFilter.GaussianBlur(wrinkle / 3)))
    if (is_leaf := bent[..., 3] > 0).any():
        bent[..., 3] *= depth >= np.quantile(depth[is_leaf], 0.5 * amount * curl)
    return Image.fromarray(bent)


def _photographed(view: Image.Image, softness: float, chance: Chance) -> Image.Image:
    """The view under some light, through a lens that may have been wiped or fogged, and saved as a JPEG."""
    pixels = np.asarray(view) * np.exp(chance.normal(0, 0.22) + chance.normal(0, 0.04, 3))
    if chance.random() < 0.4:
        patches_of_sun = _noise(view.size, chance.uniform(15, 130), chance).clip(-0.25, 0.25)
        pixels *= 1 + patches_of_sun[..., None] * chance.uniform(0.5, 3)
    grain = chance.normal(0, chance.uniform(0, 3), pixels.shape[:2])[..., None]
    picture = _picture(pixels + grain).filter(ImageFilter.GaussianBlur(max(softness + chance.normal(0, 0.35), 0)))
    if chance.random() < 0.2:
        picture = picture.filter(ImageFilter.UnsharpMask(2, int(chance.integers(30, 130)), 0))
    picture.save(saved := io.BytesIO(), "JPEG", quality=int(chance.integers(70, 95)))
    return Image.open(saved).convert("RGB")


def _leaves(picture: Image.Image) -> np.ndarray:
    pixels = np.asarray(picture, np.float32)
    return np.asarray(leaf_mask(pixels, np.full(3, 255, np.float32)) & (pixels[..., 1] > pixels[..., 2] + 8))


def _without_green(picture: Image.Image) -> Image.Image:
    pixels = np.array(picture, np.float32)
    pixels[..., 1] = np.minimum(pixels[..., 1], (pixels[..., 0] + pixels[..., 2]) / 2)
    return _picture(pixels)


def _noise(size: tuple[int, int], feature_width: float, chance: Chance) -> Floats:
    """Smooth noise between about -0.5 and 0.5."""
    coarse = chance.random([max(round(side / max(feature_width, 1)), 2) for side in size[::-1]], np.float32) - 0.5
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def _one_of(choices: Sequence[Item], chance: Chance) -> Item:
    return choices[int(chance.integers(len(choices)))]


def _mask_of(is_set: np.ndarray) -> Image.Image:
    return Image.fromarray(is_set.astype(np.uint8) * 255)


def _picture(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
