"""A picture as text, two pixels to a character."""

from PIL import Image
from rich.color import Color
from rich.segment import Segment
from rich.style import Style


def half_blocks(picture: Image.Image, columns: int, rows: int) -> list[list[Segment]]:
    """The picture as rows of coloured characters, at the largest size that fits in `columns` by `rows`."""
    scale = min(columns / picture.width, 2 * rows / picture.height)
    width, height = max(round(picture.width * scale), 1), 2 * max(round(picture.height * scale / 2), 1)
    pixels = picture.convert("RGB").resize((width, height), Image.Resampling.LANCZOS, reducing_gap=2).tobytes()

    def colour(x: int, y: int) -> Color:
        start = 3 * (y * width + x)
        return Color.from_rgb(*pixels[start : start + 3])

    return [
        [Segment("▀", Style.from_color(colour(x, y), colour(x, y + 1))) for x in range(width)]
        for y in range(0, height, 2)
    ]
