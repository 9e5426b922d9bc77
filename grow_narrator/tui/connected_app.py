"""The part of the application that stays connected to the server, and knows what the cameras say."""

import asyncio
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from textual.app import App
from textual.notifications import SeverityLevel

from grow_narrator.tui.wording import Json, TuiError, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client
    from grow_narrator.tui.connection import Connection

RETRY_SECONDS = 2
_UNWATCHED = "Unless `narrator serve`, `watch` or another `tui` is running, your cameras are not being watched now."


class ConnectedApp(App[None]):
    def __init__(self, url: str | None) -> None:
        super().__init__()
        self.cameras: list[Json] | None = None
        self.to_review = 0
        self.connection_error: str | None = None
        """Why what is on screen may be out of date."""
        self.watch_troubles: list[str] = []
        """What keeps cameras unwatched or alerts undelivered."""
        self.labels: Json = {}
        """The notes, review answers and suggested questions to offer. They are loaded before `client()` returns."""
        self._server_url = url
        self._connection: Connection | None = None
        self._client: Client | None = None
        self._left_unwatched = False
        self._tried = asyncio.Event()
        self._stale = asyncio.Event()

    def run_then_warn(self) -> None:
        self.run()
        has_live_cameras = any(camera["is_live"] for camera in self.cameras or ())
        if has_live_cameras and self._left_unwatched:
            print(_UNWATCHED, file=sys.stderr)

    def connect(self) -> None:
        self.run_worker(self._follow())
        self.run_worker(self._refresh())

    def connected(self) -> None:
        """Called each time that the server has been reached."""

    def cameras_changed(self, new_troubles: set[str]) -> None:
        """Called after each refresh, and when the server is lost. `new_troubles` have just joined `watch_troubles`."""

    async def on_unmount(self) -> None:
        self.workers.cancel_all()
        if self._client:
            await self._client.close()
        if self._connection:
            self._left_unwatched = await asyncio.to_thread(self._connection.leave)

    async def client(self) -> "Client":
        await self._tried.wait()
        if not (self._client and self.labels):
            raise TuiError(self.connection_error)
        return self._client

    def tell(self, message: str, severity: SeverityLevel = "information") -> None:
        self.notify(plain(message).plain, severity=severity, markup=False, timeout=8 if severity == "error" else 4)

    def refresh_soon(self) -> None:
        self._stale.set()

    async def _follow(self) -> None:
        # Import in a thread, since httpx loads slowly enough to delay a key press.
        module = await asyncio.to_thread(import_module, "grow_narrator.tui.connection")
        self._connection = connection = module.Connection(self._server_url)
        while True:
            try:
                self._client = client = await asyncio.to_thread(connection.open)
                self.labels = await client.get("labels")
                self._tried.set()
                self.connected()
                async for event in client.events():
                    if event.get("kind") == "alert":
                        self.tell(event["title"], "warning")
                    self.refresh_soon()  # Refresh on pings too, since a reading's age changes without any event.
                raise TuiError("The server has stopped.")
            except TuiError as error:
                self._lost(error)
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
                troubles = [one["message"] for one in (await client.get("/health"))["troubles"]]
                known, self.watch_troubles, self.connection_error = self.watch_troubles, troubles, None
                self.cameras_changed(set(troubles) - set(known))
            except TuiError as error:
                self._lost(error)
            await asyncio.sleep(0.3)

    def _lost(self, error: TuiError) -> None:
        self.connection_error = str(error)
        self.cameras_changed(set())
