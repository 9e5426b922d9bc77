"""The application: its screens, and the ways between them."""

import asyncio
import gc
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from grow_narrator.host.folders import home_folder
from grow_narrator.tui.connected_app import ConnectedApp
from grow_narrator.tui.picture import pixel_widget
from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.screens.overview import Overview
from grow_narrator.tui.screens.subject import CameraOrPhotoPage
from grow_narrator.tui.wording import TuiError

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client

_SCREENS = {
    "add_camera": ("camera_form", "CameraForm", "Add a camera"),
    "open_photo": ("open_photo", "OpenPhoto", "Open a photo"),
    "replay": ("replay_form", "ReplayForm", "Replay a time-lapse"),
    "review": ("review", "Review", "Review alerts"),
    "guide": ("guide", "Guide", "Guide to conditions and crops"),
}


class NarratorApp(ConnectedApp):
    TITLE = "Grow Narrator"
    CSS_PATH = "style.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help"),
        Binding("d", "toggle_dark", "Light or dark", show=False),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, url: str | None = None, photo: Path | None = None) -> None:
        super().__init__(url)
        pixel_widget()
        self.animation_level = "none"  # Over SSH, animations only add lag.
        self.overview = Overview()
        self._first_photo = photo
        self._theme_file = home_folder() / "theme"
        with suppress(OSError, UnicodeError):
            if (theme := self._theme_file.read_text().strip()) in self.available_themes:
                self.theme = theme

    def get_default_screen(self) -> Screen[None]:
        return self.overview

    async def on_ready(self) -> None:
        """Begin the slow work, such as connecting, once the first screen has been drawn."""
        await self.overview.fill()
        # A full garbage collection delays key presses, so make it rare, and exempt the objects already loaded.
        gc.freeze()
        gc.set_threshold(2000, 10, 200)
        self.connect()
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        if self._first_photo:
            self.action_show("open_photo", self._first_photo)

    def connected(self) -> None:
        self.overview.attempt(self._watch_models, "models")

    def cameras_changed(self, new_troubles: set[str]) -> None:
        # The overview lists every trouble, so only the other screens need to be told of a new one.
        if self.screen is not self.overview:
            for message in new_troubles:
                self.tell(message, "error")
        for screen in self.screen_stack:
            if isinstance(screen, Page) and screen.is_mounted:
                screen.cameras_changed()

    def action_show(self, name: str, *arguments: Any) -> None:
        module, screen, _ = _SCREENS[name]
        self.push_screen(getattr(import_module(f"grow_narrator.tui.screens.{module}"), screen)(*arguments))

    def action_help(self) -> None:
        from grow_narrator.tui.screens.dialogs import Help

        self.push_screen(Help())

    def action_ask_all(self) -> None:
        from grow_narrator.tui.screens.chat import Chat

        self.push_screen(Chat("all cameras", {}))

    def action_fetch_models(self) -> None:
        async def fetch(client: "Client") -> None:
            await client.send("models/fetch")
            await self._watch_models(client)

        self.overview.attempt(fetch, "models")

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for name, (_, _, title) in _SCREENS.items():
            yield SystemCommand(title, "", partial(self.action_show, name))
        yield SystemCommand("Ask about all cameras", "", self.action_ask_all)
        if isinstance(screen, CameraOrPhotoPage):
            for binding in CameraOrPhotoPage.BINDINGS:
                if isinstance(binding, Binding) and screen.check_action(binding.action, ()):
                    yield SystemCommand(
                        binding.description, binding.tooltip, partial(screen.run_action, binding.action)
                    )
        yield SystemCommand("Fetch the models again", "", self.action_fetch_models)
        yield SystemCommand("Help", "", self.action_help)
        yield from super().get_system_commands(screen)

    async def _watch_models(self, client: "Client") -> None:
        with suppress(TuiError):  # An unreachable server is reported through `self.connection_error`.
            while True:
                models = (await client.get("/health"))["models"]
                self.overview.show_models(models)
                if all(model["state"] in ("ready", "failed") for model in models):
                    return
                await asyncio.sleep(0.25)

    def _remember_theme(self, _: object) -> None:
        with suppress(OSError):
            self._theme_file.write_text(self.theme)
