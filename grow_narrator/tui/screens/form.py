"""A screen of labelled fields, with one line for what went wrong."""

from typing import Any, ClassVar

from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Label, Static

from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.wording import plain


def field(name: str, label: str, placeholder: str = "", value: str = "", **options: Any) -> Horizontal:
    return Horizontal(Label(label), Input(value, placeholder, id=name, compact=True, **options), classes="field")


class Form(Page):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        # Priority makes Enter move the focus at once, so that keys typed straight after it reach the next field.
        Binding("enter", "enter", "Next", priority=True),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]
    message = ""

    def value(self, name: str) -> str:
        return self.query_one(f"#{name}", Input).value.strip()

    def path(self, name: str) -> str:
        """The field's value without surrounding quotes, which a terminal adds when a file is dropped on it."""
        return self.value(name).strip("'\"")

    def say(self, message: str, style: str = "") -> None:
        self.message = message
        self.query_one("#message", Static).update(plain(message, style))

    def failed(self, message: str) -> None:
        self.say(f"✗ {message}", "$text-error")

    def action_enter(self) -> None:
        if not isinstance(self.focused, Input):
            raise SkipAction
        self.entered()

    def entered(self) -> None:
        self.focus_next()
