"""Choosing a photo to check."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import DirectoryTree, Footer, Input, Static

from grow_narrator.host.folders import user_path
from grow_narrator.host.photo_files import SUFFIXES
from grow_narrator.tui.screens.detail import Detail
from grow_narrator.tui.screens.form import Form, field
from grow_narrator.tui.wording import TuiError, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client

MAX_BYTES = 32_000_000


class _Photos(DirectoryTree):
    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return [
            path
            for path in paths
            if path.name[0] != "." and (path.name.lower().endswith(SUFFIXES) or self._safe_is_dir(path))
        ]


class OpenPhoto(Form):
    def __init__(self, photo: Path | None = None) -> None:
        super().__init__()
        self._photo = photo

    def compose(self) -> ComposeResult:
        yield Static(plain("Open a photo: one leaf, close up, in white light", "bold"), id="heading")
        yield field("photo", "Photo", "a path, then enter; or choose below", str(self._photo or ""))
        yield field("crop", "Crop", "recognised if left empty")
        yield Static(id="message")
        yield _Photos(Path.cwd())
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        if self._photo:
            self._open()

    def entered(self) -> None:
        if self.value("photo"):
            self._open()

    def on_directory_tree_file_selected(self, event: DirectoryTree.FileSelected) -> None:
        self.query_one("#photo", Input).value = str(event.path)
        self._open()

    def _open(self) -> None:
        async def check(client: "Client") -> None:
            photo = await asyncio.to_thread(_read, self.path("photo"))
            reading = await client.post_photo(photo, self.value("crop") or None)
            if self.is_active:
                self.app.switch_screen(Detail(photo=reading))

        self.say("Looking…")
        self.attempt(check, "photo")


def _read(typed: str) -> bytes:
    try:
        with user_path(typed).open("rb") as file:
            # One byte over the limit is enough for the server to refuse the photo and state its limit.
            return file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise TuiError(f"Cannot read {typed}: {getattr(error, 'strerror', error)}.") from error
