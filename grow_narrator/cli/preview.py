"""A small picture in the terminal."""

from typing import TYPE_CHECKING

from PIL import Image
from rich.segment import Segment, Segments

from grow_narrator.cli.terminal import console, say
from grow_narrator.host.errors import InputError
from grow_narrator.tui.half_blocks import half_blocks
from grow_narrator.vision.decode import decode

if TYPE_CHECKING:
    from grow_narrator.tent.tent import Tent


def preview(picture: Image.Image) -> Segments:
    return Segments(segment for row in half_blocks(picture, 40, 12) for segment in (*row, Segment.line()))


def show_stored(tent: "Tent", reading_id: int, label: str) -> None:
    try:
        picture = decode(tent.pictures.jpeg(reading_id, "marked"))
    except InputError:
        return say(f"{label}: no picture is kept", "dim")
    say(f"{label}: {tent.pictures.file_of(reading_id)}", "dim")
    if console().color_system:
        console().print(preview(picture), end="")
    return None
