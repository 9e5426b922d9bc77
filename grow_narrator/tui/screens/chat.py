"""Questions about one camera or photo, or about all cameras."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Footer, Input, OptionList, Static

from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.wording import Json, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client


class Chat(Page):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("up", "suggestions", "Suggested questions")]

    def __init__(self, about: str, subject: Json) -> None:
        super().__init__()
        self._about = about
        self._subject = subject
        self.questions: list[str] = []
        self.answers: list[str] = []

    def compose(self) -> ComposeResult:
        yield Static(plain(f"Chat about {self._about}", "bold"), id="heading")
        yield VerticalScroll(id="log", can_focus=False)
        yield OptionList(id="suggestions", compact=True)
        yield Input(placeholder="Type a question, or press ↑ to pick one")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.cameras_changed()

    def cameras_changed(self) -> None:
        suggestions = self.query_one(OptionList)
        if self.app.labels and not suggestions.option_count:
            suggestions.add_options(map(plain, self.app.labels["suggested_questions"])).highlighted = 0

    def action_suggestions(self) -> None:
        self.query_one(OptionList).focus()

    async def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.query_one(Input).focus()
        await self._ask(self.app.labels["suggested_questions"][event.option_index])

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        if event.value.strip():
            event.input.clear()
            await self._ask(event.value)

    async def _ask(self, question: str) -> None:
        log, answer, place = self.query_one("#log"), Static("…", classes="answer"), len(self.answers)
        self.questions.append(question)
        self.answers.append("")
        body = {"questions": self.questions[-20:], **self._subject}
        await log.mount(Static(plain(f"> {question}", "bold")), answer)
        log.anchor()

        async def stream(client: "Client") -> None:
            async for line in client.lines("ask", body):
                self.answers[place] += line["text"]
                answer.update(plain(self.answers[place]))

        self.attempt(stream)
