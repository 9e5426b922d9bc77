"""A small picture in the terminal, two pixels to a character."""

import numpy as np
from PIL import Image, ImageOps
from rich.text import Text

SIZE = (40, 24)


def preview(picture: Image.Image) -> Text:
    pixels = np.asarray(
        ImageOps.contain(picture, SIZE) if min(picture.size) * SIZE[0] > max(picture.size) else picture.resize(SIZE)
    )
    text = Text()
    for upper_row, lower_row in zip(pixels[::2], pixels[1::2], strict=False):
        for upper, lower in zip(upper_row, lower_row, strict=True):
            text.append("▀", f"#{upper.tobytes().hex()} on #{lower.tobytes().hex()}")
        text.append("\n")
    return text
