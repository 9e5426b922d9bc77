"""`narrator ask` and `guide`: a question about the cameras, and looking up reference text."""

from typing import Annotated

from typer import Argument, Option

from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import console, printable, say


def ask(question: list[str], camera: Annotated[str | None, Option(help="Ask about this camera.")] = None) -> None:
    """Ask about the cameras, such as "is it getting better?". The answer comes from stored verdicts."""
    from grow_narrator.chat.state import Turn

    pieces = list[str]()
    open_narrator().chat.reply([Turn(" ".join(question))], pieces.append, camera_id=camera or None)
    for paragraph in "".join(pieces).split("\n"):
        say(paragraph)


def guide(
    name: Annotated[list[str] | None, Argument(help="A condition, family or crop. Leave it out for the index.")] = None,
    crop: Annotated[str | None, Option(help="Fit a condition's advice to this crop.")] = None,
) -> None:
    """Look up a condition. This is reference text, and says nothing about your plant."""
    from rich.panel import Panel
    from rich.table import Table
    from rich.text import Text

    for page in open_narrator().guide.look_up(" ".join(name or ()), crop):
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold")
        for heading, text in page.rows:
            table.add_row(Text(printable(heading)), Text(printable(text)))
        title = Text(f"Guide: {printable(page.title)}")
        console().print(
            Panel(table, title=title, subtitle="Reference only, not a reading of your plant"), soft_wrap=False
        )
