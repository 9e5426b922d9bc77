"""A frame on screen: real pixels through textual-image where the terminal has them, and half-blocks elsewhere."""

import asyncio
import io
import os
import re
import sys
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.containers import Container
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Static

from grow_narrator.tui.wording import TuiError, plain

if TYPE_CHECKING:
    from PIL import Image

_DRAWS_PIXELS = re.compile(r"kitty|ghostty|foot|wezterm|iterm|mlterm|contour|mintty|konsole|wt_session", re.IGNORECASE)


@cache
def pixel_widget() -> Any:
    """Call this before Textual takes the keyboard: textual-image questions the terminal as it is imported.

    A terminal that never answers makes that slow, so only those known to draw pixels are asked.
    """
    hints = [os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL")]
    hints += [name for name in ("KONSOLE_VERSION", "WT_SESSION") if name in os.environ]
    likely = "TMUX" not in os.environ and any(map(_DRAWS_PIXELS.search, hints))
    if not sys.stdout.isatty() or os.environ.get("NARRATOR_PICTURES", "pixels" if likely else "blocks") != "pixels":
        return None
    from textual_image.widget import Image

    return Image


class _Blocks(Widget):
    """A picture in half-block characters. It is drawn once for each size, in a thread, so that keys stay responsive."""

    def __init__(self) -> None:
        super().__init__()
        self._image: Image.Image | None = None
        self._strips: list[Strip] = []

    @property
    def image(self) -> "Image.Image | None":
        return self._image

    @image.setter
    def image(self, image: "Image.Image | None") -> None:
        self._image = image
        self.on_resize()

    def on_resize(self) -> None:
        self.run_worker(self._draw, exclusive=True)  # type: ignore[arg-type]

    async def _draw(self) -> None:
        image, (columns, rows) = self._image, self.size

        def draw() -> list[Strip]:
            from grow_narrator.tui.half_blocks import half_blocks

            return (
                [Strip(row, len(row)) for row in half_blocks(image, columns, rows)]
                if image and columns and rows
                else []
            )

        self._strips = await asyncio.to_thread(draw)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        (columns, rows), style = self.size, self.rich_style
        row = y - (rows - len(self._strips)) // 2
        if not 0 <= row < len(self._strips):
            return Strip.blank(columns, style)
        margin = Strip.blank(max(columns - self._strips[row].cell_length, 0) // 2, style)
        return Strip.join([margin, self._strips[row]]).crop_extend(0, columns, style)


class Picture(Container):
    shown: "Image.Image | None" = None
    message = ""

    def compose(self) -> ComposeResult:
        self._canvas = pixel_widget()(classes="pixels") if pixel_widget() else _Blocks()
        yield self._canvas
        yield Static()

    def load(self, fetch: Callable[[], Awaitable[bytes]], title: str) -> None:
        self.border_title = plain(title)

        async def fetch_and_show() -> None:
            try:
                self._show(await asyncio.to_thread(_decode, await fetch()), "")
            except TuiError as error:
                self._show(None, str(error))

        self.run_worker(fetch_and_show, exclusive=True)  # type: ignore[arg-type]

    def say(self, message: str, title: str = "") -> None:
        self.workers.cancel_node(self)
        self.border_title = plain(title)
        self._show(None, message)

    def _show(self, image: "Image.Image | None", message: str) -> None:
        self.shown, self.message, self._canvas.image = image, message, image
        self._canvas.display = image is not None
        for note in self.query(Static):
            note.display = image is None
            note.update(plain(message))


def _decode(jpeg: bytes) -> "Image.Image":
    from PIL import Image

    try:
        return Image.open(io.BytesIO(jpeg)).convert("RGB")
    except OSError as error:
        raise TuiError("This frame's file is damaged. Its verdict is still kept.") from error
