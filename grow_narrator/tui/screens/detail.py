"""One camera or photo: its picture, its narration, how the chain got there, and its past."""

import json
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.events import Click
from textual.widgets import ContentSwitcher, Footer, Static

from grow_narrator.tui.picture import Picture
from grow_narrator.tui.screens.subject import CameraOrPhotoPage
from grow_narrator.tui.wording import Json, freshness, plain, status_line, strip, when

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client

PAGE = 200
_TABS = {"narration": "1 Narration", "steps": "2 Steps", "json": "3 Verdict JSON"}


class Detail(CameraOrPhotoPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "step(1)", "Earlier", key_display="←→", priority=True, tooltip="Step through the timeline"),
        Binding("right", "step(-1)", "Later", show=False, priority=True),
        Binding("shift+left,pageup", "step(24)", show=False, priority=True),
        Binding("shift+right,pagedown", "step(-24)", show=False, priority=True),
        Binding("end", "step(-1000000)", "Now", show=False, priority=True),
        Binding("h", "heat", "Heat", tooltip="Dim all but where to look"),
        *(Binding(title[0], f"tab('{name}')", title, show=False) for name, title in _TABS.items()),
    ]

    def __init__(self, camera_id: int | None = None, photo: Json | None = None) -> None:
        super().__init__()
        self._camera_id = camera_id
        self._photo = photo
        self.timeline: list[Json] = []
        """The camera's readings that have been loaded so far, newest first."""
        self.place: int | None = None
        """The index in `timeline` of the reading on show, or None when the camera's current status is shown."""
        self.heat = False
        self.narration = ""
        self._pictured: object = None
        self._explained: object = None
        """What the steps on show belong to."""
        self._first_shown = 0

    @property
    def camera(self) -> Json | None:
        return next((one for one in self.app.cameras or () if one["id"] == self._camera_id), None)

    @property
    def reading(self) -> Json | None:
        return self._photo or (super().reading if self.place is None else self.timeline[self.place])

    def compose(self) -> ComposeResult:
        yield Static(id="heading")
        with Horizontal(classes="pictures"):
            yield Picture(id="frame")
            yield Picture(id="usual")
        yield Static(id="timeline")
        yield Static(id="tabs")
        with VerticalScroll(id="panes"), ContentSwitcher(initial="narration"):
            yield from (Static(id=name) for name in _TABS)
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.query_one("#timeline").display = not self._photo
        self.action_tab("narration")
        self.cameras_changed()

    def on_resize(self) -> None:
        self._show_timeline()

    def cameras_changed(self) -> None:
        if self._camera_id and not self.camera:
            self.call_later(self.action_back)
        elif self._camera_id and self.place is None:
            self.attempt(self._load_latest, "timeline")
            self._show()
        elif not self._pictured:
            self._show()
        elif not self.app.connection_error:
            self._show_steps()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "heat":
            return bool(self.reading and self.reading["has_heat_map"])
        return not self._photo if action == "step" else super().check_action(action, parameters)

    def action_tab(self, name: str) -> None:
        self.query_one(ContentSwitcher).current = name
        tabs = (
            f"[{'b reverse' if key == name else ''} @click=screen.tab('{key}')] {title} [/]"
            for key, title in _TABS.items()
        )
        self.query_one("#tabs", Static).update(" ".join(tabs))
        self._show_steps()

    def action_heat(self) -> None:
        self.heat = not self.heat
        self._show()

    def action_step(self, back: int) -> None:
        if not self.timeline:
            return
        place = min(self._cursor() + back, len(self.timeline) - 1)
        self.place = None if place < 0 else place
        if place >= len(self.timeline) - 30 and len(self.timeline) % PAGE == 0:
            self.attempt(self._load_earlier, "timeline")
        if self.place is None:
            self.attempt(self._load_latest, "timeline")
        self._show()

    def on_click(self, event: Click) -> None:
        if event.widget is self.query_one("#timeline") and (at := event.get_content_offset(event.widget)) is not None:
            self.action_step(max(self._first_shown - at.x, 0) - self._cursor())

    async def _load_latest(self, client: "Client") -> None:
        timeline = await client.get("readings", camera_id=self._camera_id, limit=PAGE)
        if self.place is None:
            self.timeline = timeline
            self._show_timeline()

    async def _load_earlier(self, client: "Client") -> None:
        self.timeline += await client.get(
            "readings", camera_id=self._camera_id, limit=PAGE, before=self.timeline[-1]["id"]
        )
        self._show_timeline()

    def _cursor(self) -> int:
        wanted = self.reading and self.reading["id"]
        return next((place for place, one in enumerate(self.timeline) if one["id"] == wanted), 0)

    def _show_timeline(self) -> None:
        width, cursor = max(self.size.width - 2, 1), self._cursor()
        newest = max(cursor - width + 8, 0) if width > 8 else cursor
        shown = self.timeline[newest : newest + width]
        self._first_shown = newest + len(shown) - 1
        statuses = [one["verdict"]["status"] for one in reversed(shown)]
        self.query_one("#timeline", Static).update(strip(statuses, self._first_shown - cursor), layout=False)

    def _show(self) -> None:
        camera, reading = self.camera, self.reading
        standing = camera if self.place is None else None
        if not (shown := standing or reading):
            return
        verdict = shown["verdict"]
        if standing:
            age = freshness(standing)
        else:
            age = plain(f" PAST: {when(shown['time'])} ", "reverse") if camera else plain("")
        name = plain(camera["name"] if camera else "Photo", "bold")
        if self.app.connection_error and standing:
            age = plain(" OUT OF DATE ", "bold reverse")
        self.query_one("#heading", Static).update(Content("  ").join([name, status_line(shown), age]))
        self._show_steps()
        given = {name: value for name, value in verdict.items() if value not in (None, False, [], {})}
        self.query_one("#json", Static).update(plain(json.dumps(given, indent=2, ensure_ascii=False)))
        self._show_narration(standing["narration"] if standing else (shown["narration"] or {}).get("text", ""))
        if reading and not self.narration:
            self.attempt(lambda client: self._stream(client, reading), "narration")
        else:
            self.workers.cancel_group(self, "narration")
        self._show_pictures(reading)
        self._show_timeline()
        self.refresh_bindings()

    def _show_steps(self) -> None:
        """Fetch and show the steps that led to the verdict, but only while their tab is open."""
        reading = self._photo if self.place is None else self.reading
        if self.query_one(ContentSwitcher).current != "steps" or not (shown := reading or self.camera):
            return
        path, pane = f"{'readings' if reading else 'cameras'}/{shown['id']}/steps", self.query_one("#steps", Static)
        if self._explained == (subject := (path, shown["verdict"])):
            return
        # Another verdict's steps must not stay on show if this fetch fails.
        self._explained = None
        pane.update("")

        async def load(client: "Client") -> None:
            steps = await client.get(path)
            lines = (Content.assemble(plain(f"{step['name']:<23}", "bold"), plain(step["outcome"])) for step in steps)
            pane.update(Content("\n").join(lines))
            self._explained = subject

        self.attempt(load, "steps")

    def _show_pictures(self, reading: Json | None) -> None:
        view = "heat" if self.heat and reading and reading["has_heat_map"] else "marked"
        if self._pictured == (reading and reading["id"], view):
            return
        self._pictured = (reading and reading["id"], view)
        frame, usual = self.query_one("#frame", Picture), self.query_one("#usual", Picture)
        usual.display = bool(reading and reading["is_flagged"] and reading["usual_id"])
        if not reading:
            frame.say("No frame yet")
            return
        self.show_frame(frame, reading["id"], when(reading["time"]) + (" · heat map" if view == "heat" else ""), view)
        if usual.display:
            self.show_frame(usual, reading["usual_id"], "When it looked well")

    def _show_narration(self, text: str) -> None:
        self.narration = text
        self.query_one("#narration", Static).update(plain(text or "Writing…"))

    async def _stream(self, client: "Client", reading: Json) -> None:
        async for line in client.lines("ask", {"questions": [""], "reading_id": reading["id"]}):
            self._show_narration(self.narration + line["text"])
        reading["narration"] = {"text": self.narration}
