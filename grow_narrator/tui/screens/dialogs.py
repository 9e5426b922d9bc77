"""Small windows over a screen: a choice, and the help."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from grow_narrator.tui.wording import plain

_HELP = """\
[b]Reading a card[/b]
  [b]✓[/b] no change that the camera can see     [b]▲[/b] worth your eyes     [b]●[/b] a finding
  [b]…[/b] learning: press [b]c[/b] once the plants look well     [b]?[/b] nothing to go on
  The strip is recent history: █ flagged, ▂ no change, ▄ learning, · dark.

[b]On a camera or a photo[/b]
  [b]enter[/b] open   [b]← →[/b] step through time   [b]h[/b] heat map   [b]i[/b] ask   [b]w[/b] walk-through
  [b]c[/b] confirm a baseline   [b]n[/b] note   [b]m[/b] check now, snooze, change or remove

[b]From the overview[/b]
  [b]a[/b] add a camera   [b]o[/b] open a photo   [b]t[/b] replay a time-lapse
  [b]r[/b] review alerts   [b]g[/b] guide

[b]Anywhere[/b]
  [b]ctrl+p[/b] every command   [b]d[/b] light or dark   [b]esc[/b] back   [b]q[/b] quit

A dashed frame holds fixed reference text, and not a reading of your plant.\
"""


class Choice(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss", "Cancel")]

    def __init__(self, question: str, choices: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self._question = question
        self._choices = choices

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_subtitle = "enter chooses, esc cancels"
            yield Static(plain(self._question, "bold"))
            yield OptionList(*map(plain, self._choices))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss()
            self.app.call_later(list(self._choices.values())[event.option_index])


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [("escape,question_mark,q", "dismiss", "Close")]

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog help") as dialog:
            dialog.border_title, dialog.border_subtitle = "Help", "esc closes"
            yield Static(_HELP)
