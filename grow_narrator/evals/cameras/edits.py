"""Ways to edit a frame. They find leaves in their own way, so that they share no blind spot with the health gate."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from grow_narrator.host.vectors import Floats

MARK_COLOURS = {"white": (232, 232, 225), "brown": (115, 72, 38), "speckled": (214, 210, 165)}
_MARK_WIDTHS = {"white": 1 / 55, "brown": 1 / 75, "speckled": 1 / 200}
"""As shares of the frame's mean side."""


def paint_marks(picture: Image.Image, kind: str, share: float, seed: int) -> Image.Image:
    """Cover `share` of the leaf area. With one seed, the marks of a smaller share lie within those of a larger."""
    pixels, leaves = _pixels(picture), _leaves(picture)
    if not leaves.any() or not share:
        return picture
    field = _blobs(picture.size, _MARK_WIDTHS[kind], seed)
    marked = leaves & (field > np.quantile(field[leaves], 1 - share))
    lighting = min(np.percentile(pixels.mean(axis=2), 90) / 200, 1)
    pixels[marked] += 0.85 * (np.array(MARK_COLOURS[kind]) * lighting - pixels[marked])
    return _picture(pixels)


def yellow(picture: Image.Image, amount: float) -> Image.Image:
    pixels, leaves = _pixels(picture), _leaves(picture)
    yellowed = pixels[leaves][:, 1:2] * np.array([1.12, 1.1, 0.5], np.float32)
    pixels[leaves] += amount * (yellowed - pixels[leaves])
    return _picture(pixels)


def wilt(picture: Image.Image, amount: float) -> Image.Image:
    """Narrow each leaf and draw it downwards, as a leaf that has lost its stiffness does."""
    pixels, leaves = _pixels(picture), _leaves(picture)
    width, height = picture.size
    behind, strip = _behind(pixels, leaves), max(width // 14, 4)
    # Each upright strip of the picture is squeezed towards its own middle.
    from_middle = np.arange(width) % strip - strip / 2
    reach = from_middle / (1 - 0.5 * amount)
    columns = (np.arange(width) - from_middle + reach).astype(int).clip(0, width - 1)
    rows = (np.arange(height)[:, None] - 1.2 * amount * np.abs(reach)).astype(int).clip(0, height - 1)
    moved = leaves[rows, columns] & (np.abs(reach) <= strip / 2)
    return _picture(np.where(moved[..., None], pixels[rows, columns], behind)) if amount else picture


def remove_plants(picture: Image.Image) -> Image.Image:
    return _picture(_behind(_pixels(picture), _leaves(picture)))


def side_by_side(pictures: list[Image.Image]) -> Image.Image:
    """Four frames as one: in a row if they are tall, and otherwise two by two."""
    width, height = pictures[0].size
    across = 4 if height > width else 2
    whole = Image.new("RGB", (across * width, 4 // across * height))
    for place, picture in enumerate(pictures):
        whole.paste(picture, (place % across * width, place // across * height))
    return whole


def under_light(picture: Image.Image, gains: tuple[float, float, float]) -> Image.Image:
    return _picture(_pixels(picture) * np.array(gains, np.float32))


def night_with_a_display(picture: Image.Image, seed: int) -> Image.Image:
    """A grey night, as a camera's gain leaves it, with a glowing display of some size and colour."""
    chance, (width, height) = np.random.default_rng(seed), picture.size
    glow = Image.new("RGB", picture.size)
    left, top, side = chance.uniform(0, 0.7) * width, chance.uniform(0, 0.7) * height, chance.uniform(0.08, 0.25)
    colour = [(90, 255, 110), (255, 255, 255), (80, 140, 255), (255, 70, 50)][seed % 4]
    ImageDraw.Draw(glow).rectangle((left, top, left + side * width, top + side * height * 0.6), colour)
    halo = _pixels(glow.filter(ImageFilter.GaussianBlur(width / 25)))
    return _picture(0.04 * _pixels(picture) + chance.uniform(5, 40) + _pixels(glow) + 0.5 * halo)


def sway(picture: Image.Image, seed: int) -> Image.Image:
    """Bend the picture by a few pixels, as a fan moves leaves."""
    chance, (width, height) = np.random.default_rng(seed), picture.size
    lean = chance.uniform(-0.015, 0.015) * width * np.sin(np.linspace(0, chance.uniform(2, 9), height))
    columns = (np.arange(width) + lean[:, None]).astype(int).clip(0, width - 1)
    return _picture(_pixels(picture)[np.arange(height)[:, None], columns])


def with_a_hand(picture: Image.Image, seed: int) -> Image.Image:
    chance, (width, height) = np.random.default_rng(seed), picture.size
    covered, reach = picture.copy(), chance.uniform((0.3, 0.3), (0.7, 0.7)) * (width, height)
    ImageDraw.Draw(covered).line((width, height, *reach), (196, 146, 120), width // 4)
    return covered


def banded(picture: Image.Image, seed: int) -> Image.Image:
    """Dark bands at a random height, as a rolling shutter makes of a flickering lamp."""
    phase = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    gain = 0.78 + 0.22 * np.sin(np.linspace(0, 14 * np.pi, picture.height) + phase)
    return _picture(_pixels(picture) * gain[:, None, None])


def smeared(picture: Image.Image, seed: int) -> Image.Image:
    """One row repeated down the rest of the frame, as a decoder leaves it after lost packets."""
    pixels, row = _pixels(picture), int(np.random.default_rng(seed).uniform(0.3, 0.7) * picture.height)
    pixels[row:] = pixels[row]
    return _picture(pixels)


def shifted(picture: Image.Image, right: float, down: float) -> Image.Image:
    """Slide the view by these shares of its sides. What comes into view mirrors the edge."""
    across, along = round(right * picture.width), round(down * picture.height)
    padding = ((max(along, 0), max(-along, 0)), (max(across, 0), max(-across, 0)), (0, 0))
    padded = np.pad(_pixels(picture), padding, "reflect")[max(-along, 0) :, max(-across, 0) :]
    return _picture(padded[: picture.height, : picture.width])


def _leaves(picture: Image.Image) -> NDArray[np.bool_]:
    """Where green clearly exceeds the mean of red and blue."""
    red, green, blue = np.moveaxis(_pixels(picture), -1, 0)
    is_green = (2 * green - red - blue > 0.11 * green + 3) & (green > 0.95 * red) & (green > 1.04 * blue)
    mask: NDArray[np.bool_] = is_green & (blue < 215)
    return mask


def _behind(pixels: Floats, leaves: NDArray[np.bool_]) -> Floats:
    """The frame with its leaves replaced by a colourless blur of what surrounds them."""

    def blur(plane: Floats) -> Floats:
        small = Image.fromarray(plane).resize((6, 6), Image.Resampling.BOX)
        return np.asarray(small.resize(plane.shape[::-1], Image.Resampling.BILINEAR))

    grown = np.asarray(Image.fromarray(leaves).convert("L").filter(ImageFilter.BoxBlur(1))) > 0
    bare = (~grown).astype(np.float32) + 1e-4
    fill = np.stack([blur(plane * bare) / blur(bare) for plane in np.moveaxis(pixels, -1, 0)], axis=-1)
    fill[..., 1] = np.minimum(fill[..., 1], (fill[..., 0] + fill[..., 2]) / 2)
    return np.where(grown[..., None], fill, pixels)


def _blobs(size: tuple[int, int], blob_width: float, seed: int) -> Floats:
    step = blob_width * (size[0] * size[1]) ** 0.5
    coarse = np.random.default_rng(seed).random((round(size[1] / step), round(size[0] / step)), np.float32)
    return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC))


def _pixels(picture: Image.Image) -> Floats:
    return np.array(picture, np.float32)


def _picture(pixels: NDArray[np.floating]) -> Image.Image:
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
