"""Adding or changing a camera, with a live preview."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Button, Footer, Input, Static

from grow_narrator.tui.picture import Picture
from grow_narrator.tui.screens.form import Form, field
from grow_narrator.tui.wording import Json, TuiError, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client

PREVIEW_SECONDS = 3


class CameraForm(Form):
    def __init__(self, camera: Json | None = None) -> None:
        super().__init__()
        self._camera = camera
        self._previewed: Json | None = None

    def compose(self) -> ComposeResult:
        old = self._camera or {}
        unchanged = "unchanged" if old else ""
        yield Static(plain(f"Change {old['name']}" if old else "Add a camera", "bold"), id="heading")
        yield field("name", "Name", "Tent 1", old.get("name", ""))
        yield field("source", "Source", unchanged or "a folder, http://…/capture, rtsp://…, /dev/video0, rpicam:0")
        yield field("crop", "Crop", "optional, such as tomato or cannabis", old.get("crop") or "")
        yield field("every", "Every (min)", value=f"{old.get('every_minutes', 10):g}")
        yield field("rotation", "Rotation", unchanged or "optional: 90, 180 or 270, clockwise")
        yield field("region", "Region", unchanged or "optional: left,top,right,bottom from 0 to 1")
        yield field("header", "Header", unchanged or "optional, such as Authorization: Bearer …")
        yield Button("Save" if old else "Add this camera", variant="primary", compact=True)
        yield Static(id="message")
        yield Picture()
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.query_one(Picture).say("Enter a source to see what the camera sees.", "Preview")
        self.set_interval(PREVIEW_SECONDS, self._refresh_preview)

    def on_input_blurred(self, event: Input.Blurred) -> None:
        """Preview the camera when the focus leaves a field.

        A preview during typing could send the password to another host, named by a half-typed address.
        """
        try:
            wanted = self._settings() | {"name": "preview"}
        except TuiError as error:
            self.failed(str(error))
            return
        self.say("")
        if "source" in wanted and wanted != self._previewed:
            self._previewed = wanted
            self.query_one(Picture).say("Asking the camera…", "Preview")
            self._preview()

    def on_button_pressed(self) -> None:
        async def save(client: "Client") -> None:
            if self._camera:
                await client.send(f"cameras/{self._camera['id']}", self._settings(), "PATCH")
            else:
                if not self.value("name") or not self.value("source"):
                    raise TuiError("A camera needs a name and a source.")
                self.say("Asking the camera…")
                trial = (await client.send("cameras", self._settings()))["trial"]
                if not trial["worked"]:
                    self.app.tell(f"It was added, but gave no picture. {trial['message']}", "error")
            self.app.refresh_soon()
            self.action_back()

        self.attempt(save, "save")

    def _refresh_preview(self) -> None:
        """Repeat the preview only if the last one worked, since repeating a wrong password can lock a camera."""
        picture = self.query_one(Picture)
        if picture.shown and not any(worker.node is picture for worker in self.workers):
            self._preview()

    def _preview(self) -> None:
        async def fetch() -> bytes:
            return await (await self.app.client()).fetch("POST", "cameras/preview", json=self._previewed)

        self.query_one(Picture).load(fetch, "Preview")

    def _settings(self) -> Json:
        source = self.path("source")
        settings: Json = {"name": self.value("name"), "crop": self.value("crop") or None}
        if source:
            # A relative path is made absolute, since the server may have been started in another folder.
            settings["source"] = (
                str(Path(source).absolute()) if source[0] not in "~/" and "://" not in source else source
            )
        if header := self.value("header"):
            settings["headers"] = {header.partition(":")[0].strip(): header.partition(":")[2]}
        try:
            settings["every_minutes"] = float(self.value("every") or 10)
            if rotation := self.value("rotation"):
                settings["rotation"] = int(rotation)
            if region := self.value("region"):
                settings["region"] = dict(
                    zip(("left", "top", "right", "bottom"), map(float, region.split(",")), strict=True)
                )
        except ValueError:
            raise TuiError("Minutes and rotation are numbers, and a region is four, such as 0.1,0,0.9,0.8.") from None
        return settings
