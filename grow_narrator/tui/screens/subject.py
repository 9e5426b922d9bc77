"""What can be done to the selected camera or photo, from the overview and from its own screen alike."""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual.binding import Binding, BindingType

from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.wording import Json

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client


class CameraOrPhotoPage(Page):
    """A screen with a selected camera or photo, and the keys that act on it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "chat", "Ask", tooltip="Ask about this camera or photo"),
        Binding("w", "walk", "Walk", tooltip="Find a cause by answering a few questions"),
        Binding("c", "confirm", "Confirm", tooltip="Say that the plants look well now"),
        Binding("n", "note", "Note", tooltip="Record training, the flip or a harvest"),
        Binding("m", "more", "More", tooltip="Check now, snooze, change or remove"),
    ]

    @property
    def camera(self) -> Json | None:
        raise NotImplementedError

    @property
    def reading(self) -> Json | None:
        return self.camera and self.camera["reading"]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("confirm", "note"):
            return self.camera is not None and self.camera["has_own_gate"]
        if action in ("chat", "walk"):
            return bool(self.camera or self.reading)
        return bool(self.camera) if action == "more" else True

    def action_chat(self) -> None:
        from grow_narrator.tui.screens.chat import Chat

        if self.camera:
            self.app.push_screen(Chat(self.camera["name"], {"camera_id": self.camera["id"]}))
        else:
            self.app.push_screen(Chat("your photo", {"reading_id": self.reading and self.reading["id"]}))

    def action_walk(self) -> None:
        from grow_narrator.tui.screens.walk import WalkThrough

        self.app.push_screen(WalkThrough(self.reading))

    def action_confirm(self) -> None:
        if camera := self.camera:
            confirm = partial(self._ask_then_send, camera, "confirm", {}, "The latest frames are now its baseline.")
            question = f"Do the plants in {camera['name']} look well right now? Look at them first."
            self._choose(question, {"Yes: make this the baseline": confirm, "Not yet": lambda: None})

    def action_note(self) -> None:
        if camera := self.camera:
            choices = {}
            for note in self.app.labels["notes"]:
                text = f"{note['text']} (forgets the baseline)" if note["forgets_baseline"] else note["text"]
                choices[text] = partial(self._ask_then_send, camera, "notes", {"note": note["id"]}, "Noted.")
            if latest := camera["undoable_note"]:
                choices[camera["undo_label"]] = partial(
                    self._send_to_camera, camera, "notes/undo", {"note": latest}, "Taken back."
                )
            self._choose(f"What happened in {camera['name']}?", choices)

    def action_more(self) -> None:
        from grow_narrator.tui.screens.camera_form import CameraForm

        if not (camera := self.camera):
            return
        tell = partial(self._send_to_camera, camera)
        removal: dict[str, Any] = {"Keep it": lambda: None, "Remove it": partial(tell, "", None, "Removed.", "DELETE")}
        choices: dict[str, Any] = {}
        if camera["is_live"]:
            choices["Check now"] = partial(tell, "check", None, "Checked.")
        if camera["snoozed_until"]:
            choices["End the snooze"] = partial(tell, "snooze", {"hours": 0}, "Alerts are on again.")
        else:
            span = f"{self.app.labels['snooze_hours']:g} hours"
            choices[f"Snooze alerts for {span}"] = partial(tell, "snooze", {}, f"Alerts are held back for {span}.")
        choices["Change its settings"] = lambda: self.app.push_screen(CameraForm(camera))
        choices["Remove it"] = lambda: self._choose(f"Remove {camera['name']}? Its history is kept.", removal)
        self._choose(camera["name"], choices)

    def _choose(self, question: str, choices: dict[str, Any]) -> None:
        from grow_narrator.tui.screens.dialogs import Choice

        self.app.push_screen(Choice(question, choices))

    def _ask_then_send(self, camera: Json, route: str, body: Json, done: str) -> None:
        """A note or a confirmation ends an open episode only if the grower says so."""
        choices = {
            text: partial(self._send_to_camera, camera, route, body | {"closes_episode": answer == "yes"}, done)
            for answer, text in self.app.labels["episode_answers"].items()
        }
        if camera["problem"]:
            self._choose(self.app.labels["episode_question"], choices)
        else:
            self._send_to_camera(camera, route, body, done)

    def _send_to_camera(self, camera: Json, route: str, body: Json | None, done: str, method: str = "POST") -> None:
        async def tell(client: "Client") -> None:
            await client.send(f"cameras/{camera['id']}/{route}".rstrip("/"), body, method)
            self.app.tell(f"{camera['name']}: {done}")
            self.app.refresh_soon()

        self.attempt(tell)
