"""Flags that several commands share, and opening the `Narrator` with them. An unset flag leaves its setting alone."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

Json = Annotated[bool, Option("--json", help="Print one line of JSON for each input.")]
Mode = Annotated[str | None, Option(help="guided (default), free or plain.", show_default=False)]
Tone = Annotated[str | None, Option(help="beginner (default), expert or brief.", show_default=False)]
Model = Annotated[str | None, Option(help="A GGUF file, a hub name, or a model on --server.", show_default=False)]
Server = Annotated[str | None, Option(help="An OpenAI-compatible server on the LAN.", show_default=False)]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write the store of finished narrations.")]
VerdictFile = Annotated[str, Argument(help="A JSON or JSON Lines file, or - for stdin.", show_default=False)]

if TYPE_CHECKING:
    from grow_narrator.app.narrator import Narrator
    from grow_narrator.tent.tent import Tent


def open_narrator(*, no_cache: bool = False, **settings: Any) -> "Narrator":
    """Open a `Narrator` with these settings. The class is imported here, so that `--help` never waits for it."""
    from grow_narrator.app.narrator import Narrator

    return Narrator(cache=False if no_cache else None, **settings)


def open_tent(**flags: Any) -> "Tent":
    return open_narrator(**flags).tent
