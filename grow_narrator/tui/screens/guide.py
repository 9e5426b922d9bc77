"""The guide: reference text, which says nothing about any plant."""

from typing import TYPE_CHECKING, ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Footer, Input, Static

from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.wording import Json, plain

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client


class Guide(Page):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "turn(3)", "Scroll", key_display="↑↓"),
        Binding("up", "turn(-3)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.pages: list[Json] = []

    def compose(self) -> ComposeResult:
        yield Static(plain("Guide: reference only, and not a reading of your plant", "bold"), id="heading")
        yield Input(placeholder="A condition or a crop, then enter", max_length=200)
        with VerticalScroll(classes="reference", id="pages"):
            yield Static(id="page")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.attempt(lambda client: self._look_up(client, ""), "page")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.input.select_all()
        self.attempt(lambda client: self._look_up(client, event.value), "page")

    def action_turn(self, lines: int) -> None:
        self.query_one("#pages").scroll_relative(y=lines, animate=False)

    async def _look_up(self, client: "Client", name: str) -> None:
        self.pages = await client.get("guide", name=name)
        table = Table.grid(padding=(0, 2))
        table.add_column(max_width=22)
        for page in self.pages:
            table.add_row(Text(page["title"].upper(), "bold underline"))
            for heading, text in page["rows"]:
                table.add_row(Text(heading, "bold"), Text(text))
            table.add_row()
        self.query_one("#page", Static).update(table)
        self.query_one("#pages").scroll_home(animate=False)
