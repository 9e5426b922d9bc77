"""Replaying a time-lapse."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widgets import Button, Footer, ProgressBar, Static

from grow_narrator.tui.screens.form import Form, field
from grow_narrator.tui.wording import TuiError, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client


class ReplayForm(Form):
    def compose(self) -> ComposeResult:
        yield Static(plain("Replay a time-lapse", "bold"), id="heading")
        yield field("folder", "Folder", "frames from one fixed camera")
        yield field("name", "Name", "the folder's, if left empty")
        yield field("crop", "Crop", "optional, such as tomato or cannabis")
        yield field("until", "Well until", "the last day that the plants looked well, as 2026-05-31")
        yield Button("Replay", variant="primary", compact=True)
        yield ProgressBar()
        yield Static(id="message")
        yield Footer(compact=True, show_command_palette=False)

    def on_button_pressed(self) -> None:
        self.attempt(self._replay, "replay")

    async def _replay(self, client: "Client") -> None:
        if not (typed := self.path("folder")):
            raise TuiError("Give the folder that holds the frames.")
        folder, bar, skipped = Path(typed), self.query_one(ProgressBar), 0
        request = {
            "folder": typed if typed.startswith("~") else str(folder.absolute()),
            "camera": self.value("name") or folder.name,
            "crop": self.value("crop") or None,
            "healthy_until": self.value("until") or None,
        }
        async for line in client.lines("replays", request):
            if "skipped" in line:
                skipped += 1
            bar.display = True
            bar.update(total=line["of"], progress=line["frame"])
            self.say(f"Frame {line['frame']} of {line['of']}. Esc stops, and a later replay carries on from there.")
        self.app.tell("The replay is done." + (f" {skipped} damaged files were left out." if skipped else ""))
        self.app.refresh_soon()
        self.action_back()
