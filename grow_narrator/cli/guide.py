"""`narrator guide`: reference text, laid out so that it cannot be taken for a reading."""

from typing import Annotated

from typer import Argument, Option

from grow_narrator.cli.opening import open_narrator
from grow_narrator.cli.terminal import console, printable


def guide(
    name: Annotated[list[str] | None, Argument(help="A condition, family or crop. Leave it out for the index.")] = None,
    crop: Annotated[str | None, Option(help="Fit a condition's advice to this crop.")] = None,
) -> None:
    """Look up a condition. This is reference text, and says nothing about your plant."""
    from rich.panel import Panel
    from rich.table import Table
    from rich.text import Text

    from grow_narrator.guide.pages import look_up

    for page in look_up(open_narrator(), " ".join(name or ()), crop):
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold")
        for heading, text in page.rows:
            table.add_row(Text(printable(heading)), Text(printable(text)))
        title = Text(f"Guide: {printable(page.title)}")
        console().print(
            Panel(table, title=title, subtitle="Reference only, not a reading of your plant"), soft_wrap=False
        )
