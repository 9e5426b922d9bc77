"""The application: its connection to the server, what it knows of the cameras, and the ways between screens."""

import asyncio
import gc
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.notifications import SeverityLevel
from textual.screen import Screen

from grow_narrator.host.folders import home_folder
from grow_narrator.tui.picture import pixel_widget
from grow_narrator.tui.problem import Problem
from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.screens.overview import Overview
from grow_narrator.tui.screens.subject import SubjectPage
from grow_narrator.tui.wording import Json, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client
    from grow_narrator.tui.connection import Connection

RETRY_SECONDS = 2
_UNWATCHED = "Unless `narrator serve`, `watch` or another `tui` is running, your cameras are not being watched now."
_SCREENS = {
    "add_camera": ("camera_form", "CameraForm", "Add a camera"),
    "open_photo": ("open_photo", "OpenPhoto", "Open a photo"),
    "replay": ("replay_form", "ReplayForm", "Replay a time-lapse"),
    "review": ("review", "Review", "Review alerts"),
    "guide": ("guide", "Guide", "Guide to conditions and crops"),
}


class NarratorApp(App[None]):
    TITLE = "Grow Narrator"
    CSS_PATH = "style.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("question_mark", "help", "Help"),
        Binding("d", "toggle_dark", "Light or dark", show=False),
        Binding("q", "quit", "Quit"),
    ]

    def __init__(self, url: str | None = None, photo: Path | None = None) -> None:
        super().__init__()
        pixel_widget()
        self.animation_level = "none"  # Over SSH, a sliding screen is only lag.
        self.cameras: list[Json] | None = None
        self.to_review = 0
        self.trouble: str | None = None
        """Why what is on screen may be out of date."""
        self.watch_troubles: list[str] = []
        """What keeps cameras unwatched or alerts undelivered."""
        self.overview = Overview()
        self._server_url = url
        self._first_photo = photo
        self._connection: Connection | None = None
        self._client: Client | None = None
        self._left_unwatched = False
        self._tried = asyncio.Event()
        self._stale = asyncio.Event()
        self._theme_file = home_folder() / "theme"
        with suppress(OSError, UnicodeError):
            if (theme := self._theme_file.read_text().strip()) in self.available_themes:
                self.theme = theme

    def run_then_warn(self) -> None:
        self.run()
        has_live_cameras = any(camera["kind"] not in ("archive", "posted") for camera in self.cameras or ())
        if has_live_cameras and self._left_unwatched:
            print(_UNWATCHED, file=sys.stderr)

    def get_default_screen(self) -> Screen[None]:
        return self.overview

    async def on_ready(self) -> None:
        """Only now, with the first screen drawn, is anything slow begun."""
        await self.overview.fill()
        # A full collection holds up a key, so it is rare, and leaves out what is already loaded.
        gc.freeze()
        gc.set_threshold(2000, 10, 200)
        self.run_worker(self._follow())
        self.run_worker(self._refresh())
        self.theme_changed_signal.subscribe(self, self._remember_theme)
        if self._first_photo:
            self.action_show("open_photo", self._first_photo)

    async def on_unmount(self) -> None:
        self.workers.cancel_all()
        if self._client:
            await self._client.close()
        if self._connection:
            self._left_unwatched = await asyncio.to_thread(self._connection.leave)

    async def client(self) -> "Client":
        await self._tried.wait()
        if not self._client:
            raise Problem(self.trouble)
        return self._client

    def tell(self, message: str, severity: SeverityLevel = "information") -> None:
        self.notify(plain(message).plain, severity=severity, markup=False, timeout=8 if severity == "error" else 4)

    def refresh_soon(self) -> None:
        self._stale.set()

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
        if isinstance(screen, SubjectPage):
            for binding in SubjectPage.BINDINGS:
                if isinstance(binding, Binding) and screen.check_action(binding.action, ()):
                    yield SystemCommand(
                        binding.description, binding.tooltip, partial(screen.run_action, binding.action)
                    )
        yield SystemCommand("Fetch the models again", "", self.action_fetch_models)
        yield SystemCommand("Help", "", self.action_help)
        yield from super().get_system_commands(screen)

    async def _follow(self) -> None:
        # httpx takes long enough to import that a key would be kept waiting.
        module = await asyncio.to_thread(import_module, "grow_narrator.tui.connection")
        self._connection = connection = module.Connection(self._server_url)
        while True:
            try:
                self._client = client = await asyncio.to_thread(connection.open)
                self._tried.set()
                self.overview.attempt(self._watch_models, "models")
                async for event in client.events():
                    if event.get("kind") == "alert":
                        self.tell(event["title"], "warning")
                    self.refresh_soon()  # On a ping too, since a reading grows old without an event.
                raise Problem("The server has stopped.")
            except Problem as problem:
                self._changed(str(problem))
            self._tried.set()
            await asyncio.sleep(RETRY_SECONDS)
            if self._client:
                await self._client.close()
                self._client = None

    async def _refresh(self) -> None:
        while True:
            await self._stale.wait()
            self._stale.clear()
            try:
                client = await self.client()
                self.cameras, self.to_review = await client.get("cameras"), len(await client.get("review"))
                self._note_watch_troubles((await client.get("/health"))["troubles"])
                self._changed(None)
            except Problem as problem:
                self._changed(str(problem))
            await asyncio.sleep(0.3)

    def _note_watch_troubles(self, troubles: list[Json]) -> None:
        """The overview lists them all, and a new one is told on whichever screen is open."""
        known, self.watch_troubles = self.watch_troubles, [one["message"] for one in troubles]
        if self.screen is not self.overview:
            for message in set(self.watch_troubles) - set(known):
                self.tell(message, "error")

    def _changed(self, trouble: str | None) -> None:
        self.trouble = trouble
        for screen in self.screen_stack:
            if isinstance(screen, Page) and screen.is_mounted:
                screen.cameras_changed()

    async def _watch_models(self, client: "Client") -> None:
        with suppress(Problem):  # A server that is away is reported by `_follow`.
            while True:
                models = (await client.get("/health"))["models"]
                self.overview.show_models(models)
                if all(model["state"] in ("ready", "failed") for model in models):
                    return
                await asyncio.sleep(0.25)

    def _remember_theme(self, _: object) -> None:
        with suppress(OSError):
            self._theme_file.write_text(self.theme)
