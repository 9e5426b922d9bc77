"""The walk-through: a few questions, and then what the answers point to."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Footer, OptionList, Static

from grow_narrator.tui.picture import Picture
from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.wording import Json, plain, status_line

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client


class WalkThrough(Page):
    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("backspace", "previous", "Previous question")]

    def __init__(self, about: Json | None) -> None:
        super().__init__()
        self._about = about
        self.answers: dict[str, str] = {}
        self.step: Json | None = None

    def compose(self) -> ComposeResult:
        yield Static(plain("Walk-through", "bold"), id="heading")
        with Horizontal():
            with Vertical(id="walk"):
                yield Static(id="result")
                with Vertical(classes="reference"):
                    yield Static(id="question")
                    yield OptionList(compact=True)
            yield Picture(id="glance")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        if self._about:
            self.show_frame(self.query_one(Picture), self._about["id"], "")
        self.attempt(self._next, "step")

    def action_previous(self) -> None:
        if self.answers:
            self.answers.popitem()
            self.attempt(self._next, "step")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        step, place = self.step, event.option_index
        if not step:
            return
        if question := step["question"]:
            self.answers[question["id"]] = question["options"][place]["id"]
            self.attempt(self._next, "step")
        elif place == 0:
            self.action_back()
        else:
            self.attempt(lambda client: self._vouch(client, step["reading"], step["causes"][place - 1]))

    async def _vouch(self, client: "Client", reading: Json, cause: Json) -> None:
        await client.send(f"readings/{reading['id']}/cause", {"cause": cause["id"]})
        self.app.tell("The picture is kept as a training example.")
        self.action_back()

    async def _next(self, client: "Client") -> None:
        self.step = None
        self.step = step = await client.send(
            "walk", {"answers": self.answers, "reading_id": self._about and self._about["id"]}
        )
        result = self.query_one("#result", Static)
        result.display = not step["question"]
        if question := step["question"]:
            asked, choices = (
                f"{len(self.answers) + 1}. {question['text']}",
                [option["text"] for option in question["options"]],
            )
        else:
            reading = step["reading"]
            result.update(Content("\n").join([status_line(reading), plain(reading["narration"]["text"])]))
            asked = (
                "Have you checked, and are you sure of the cause?" if step["causes"] else "That was the last question."
            )
            choices = ["Not yet" if step["causes"] else "Done", *(f"Yes: {cause['text']}" for cause in step["causes"])]
        self.query_one("#question", Static).update(plain(asked, "bold"))
        options = self.query_one(OptionList).clear_options().add_options(map(plain, choices))
        options.highlighted = 0
