"""What every screen shares: calling the server, and showing its errors as messages."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, ClassVar

from textual import getters
from textual.binding import BindingType
from textual.screen import Screen

from grow_narrator.tui.connected_app import ConnectedApp
from grow_narrator.tui.picture import Picture
from grow_narrator.tui.wording import TuiError

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client

Job = Callable[["Client"], Awaitable[Any]]


class Page(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "back", "Back")]

    app = getters.app(ConnectedApp)

    def attempt(self, job: Job, group: str | None = None) -> None:
        """Run `job` in the background, and show any error. A newer job of the same `group` cancels this one."""

        async def run() -> None:
            try:
                await job(await self.app.client())
            except TuiError as error:
                self.failed(str(error))

        self.run_worker(run, group=group or "any", exclusive=bool(group))  # type: ignore[arg-type]

    def failed(self, message: str) -> None:
        self.app.tell(message, "error")

    def show_frame(self, picture: Picture, reading_id: int, title: str, view: str = "marked") -> None:
        async def fetch() -> bytes:
            return await (await self.app.client()).fetch("GET", f"readings/{reading_id}/frame", params={"view": view})

        picture.load(fetch, title)

    def cameras_changed(self) -> None:
        """Called when the app has refreshed the cameras' statuses, or has lost the server."""

    def action_back(self) -> None:
        if self.is_active:
            self.app.pop_screen()
