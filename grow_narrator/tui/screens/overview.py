"""The first screen: a card for each camera, or the ways to begin."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.events import Click, DescendantFocus
from textual.widgets import Static

from grow_narrator.tui.picture import Picture
from grow_narrator.tui.screens.subject import CameraOrPhotoPage
from grow_narrator.tui.wording import Json, freshness, plain, status_line, strip, when

_WELCOME = """\
[b]Welcome.[/b] There are no cameras yet. Press a key, or click:

  [@click=app.show('add_camera')] a  Add a camera [/]         a folder, a snapshot address, RTSP or USB

  [@click=app.show('open_photo')] o  Open a photo [/]         a close-up of one leaf

  [@click=app.show('replay')] t  Replay a time-lapse [/]  a folder of frames that you already have\
"""
_MODEL_JOBS = {
    "emergencies": "Hearing emergencies",
    "pictures": "Reading pictures",
    "questions": "Understanding questions",
    "language": "Writing",
}
_BAR = 20


class Card(Static, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "screen.open", "Open"),
        Binding("up,k", "app.focus_previous", show=False),
        Binding("down,j", "app.focus_next", show=False),
    ]
    camera: Json

    def show(self, camera: Json) -> None:
        self.camera = camera
        self.border_title = plain(camera["name"], "bold")
        marks = [camera["crop"], None if camera["stage"] == "vegetative" else camera["stage"].replace("_", " ")]
        self.border_subtitle = plain(" · ".join(filter(None, [*marks, camera["snoozed_until"] and "snoozed"])))
        self.set_class(_needs_attention(camera), "urgent")
        needs_baseline = (
            camera["has_own_gate"] and not camera["confirmed"] and camera["verdict"]["status"] == "learning"
        )
        hint = plain("  press c once they look well" if needs_baseline else "", "italic")
        top = Content.assemble(status_line(camera), "  ", freshness(camera), hint)
        narration = plain(camera["narration"], "$text-muted" if camera["stale"] else "")
        lines = [top, narration, strip(camera["recent"])] if camera["recent"] else [top, narration]
        self.update(Content("\n").join(lines))

    async def on_click(self, event: Click) -> None:
        if event.chain > 1:
            await self.run_action("screen.open")


class Overview(CameraOrPhotoPage):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "app.show('review')", "Review", tooltip="Say whether alerts were right"),
        Binding("a", "app.show('add_camera')", "Add", tooltip="Add a camera"),
        Binding("o", "app.show('open_photo')", "Photo", tooltip="Check a close-up"),
        Binding("t", "app.show('replay')", "Time-lapse", show=False),
        Binding("g", "app.show('guide')", "Guide", show=False),
        Binding("f", "app.fetch_models", "Fetch models", show=False),
        Binding("escape", "back", show=False),
    ]
    _selected: int | None = None
    _pictured: object = None

    def compose(self) -> ComposeResult:
        yield Static(self._heading("Starting…"), id="heading")

    async def fill(self) -> None:
        """Mount all but the heading.

        These widgets are of no use until the server answers, so they are added after the first screen is drawn.
        """
        from textual.widgets import Footer

        cameras = Horizontal(VerticalScroll(id="cards", can_focus=False), Picture(id="glance"), id="cameras")
        await self.mount(Static(id="troubles"), Static(id="models"), Static(_WELCOME, id="welcome"), cameras)
        await self.mount(Footer(compact=True, show_command_palette=False))

    @property
    def camera(self) -> Json | None:
        return next((one for one in self.app.cameras or () if one["id"] == self._selected), None)

    def action_back(self) -> None:
        """Do nothing, since this is the first screen and there is none to go back to."""

    def action_open(self) -> None:
        from grow_narrator.tui.screens.detail import Detail

        if self.camera:
            self.app.push_screen(Detail(camera_id=self.camera["id"]))

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if isinstance(event.widget, Card):
            self._selected = event.widget.camera["id"]
            self._show_glance()
            self.refresh_bindings()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_glance)

    def show_models(self, models: list[Json]) -> None:
        panel = self.query_one("#models", Static)
        # Models that are already on disk load in a moment, and need no panel.
        panel.display = any(
            model["state"] == "failed" or (model["state"] != "ready" and model["bytes_expected"]) for model in models
        )
        panel.border_title = "Models, fetched once"
        panel.update(Content("\n").join(map(_model_line, models)))

    def cameras_changed(self) -> None:
        self.call_later(self._show_cameras)

    async def _show_cameras(self) -> None:
        app, holder = self.app, self.query_one("#cards")
        cameras = app.cameras or []
        flagged = sum(map(_needs_attention, cameras))
        news = []
        if flagged:
            news.append(f"{flagged} of {len(cameras)} cameras flagged")
        if app.to_review:
            news.append(f"{app.to_review} to review (r)")
        self.query_one("#heading", Static).update(self._heading(" · ".join(news)))
        troubles = self.query_one("#troubles", Static)
        troubles.display = bool(app.watch_troubles)
        troubles.update(Content("\n").join(map(plain, app.watch_troubles)))
        self.query_one("#welcome").display = app.cameras == []
        self.query_one("#cameras").display = bool(cameras)
        self.set_class(bool(app.connection_error), "offline")
        await holder.remove_children(list(holder.children[len(cameras) :]))
        await holder.mount_all([Card() for _ in cameras[len(holder.children) :]])
        # Cameras can change order. The card widgets stay put and are refilled, and the selection follows its camera.
        cards = list(holder.query(Card))
        for card, camera in zip(cards, cameras, strict=True):
            if getattr(card, "camera", None) != camera:
                card.show(camera)
        if cards:
            chosen = next((card for card in cards if card.camera["id"] == self._selected), cards[0])
            self._selected = chosen.camera["id"]
            self.set_focus(chosen)
        self._show_glance()
        self.refresh_bindings()

    def _heading(self, news: str) -> Content:
        trouble = self.app.connection_error
        rest = plain(f" OUT OF DATE: {trouble} ", "bold reverse") if trouble else plain(news)
        return Content.assemble(plain("Grow Narrator  ", "bold"), rest)

    def _show_glance(self) -> None:
        if not self.camera:
            return
        picture, reading = self.query_one(Picture), self.reading
        if not picture.display or self._pictured == (self._selected, reading and reading["id"]):
            return
        self._pictured = (self._selected, reading and reading["id"])
        if reading and reading["has_frame"]:
            self.show_frame(picture, reading["id"], f"{self.camera['name']} · {when(reading['time'])}")
        else:
            picture.say("No picture", self.camera["name"])


def _needs_attention(camera: Json) -> bool:
    return bool(camera["is_flagged"] or camera["fault"])


def _model_line(model: Json) -> Content:
    label, received, expected = f"{_MODEL_JOBS[model['job']]:<25}", model["bytes_received"], model["bytes_expected"]
    if model["state"] == "failed":
        return Content.assemble(label, plain(f"✗ {model['error']} Press f to try again.", "$text-error"))
    if model["state"] == "loading" and received < expected:
        done = _BAR * received // expected
        return plain(f"{label}{'█' * done}{'░' * (_BAR - done)} {received / 1e6:.0f} of {expected / 1e6:.0f} MB")
    return plain(label + {"ready": "✓ ready", "loading": "preparing…", "waiting": "waiting"}[model["state"]])
