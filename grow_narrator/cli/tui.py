"""`narrator tui`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def tui(
    photo: Annotated[Path | None, Argument(help="Open this photo first.", show_default=False)] = None,
    url: Annotated[str | None, Option(help="Use the server at this address. NARRATOR_KEY holds its key.")] = None,
) -> None:
    """See and do everything in the terminal."""
    from grow_narrator.tui.app import NarratorApp

    NarratorApp(url, photo).run_then_warn()
