"""Opening the service object with a command's flags. It is imported only now, so that `--help` never waits for it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grow_narrator.app.narrator import Narrator
    from grow_narrator.tent.tent import Tent


def open_narrator(*, no_cache: bool = False, **settings: Any) -> "Narrator":
    from grow_narrator.app.narrator import Narrator

    return Narrator(cache=False if no_cache else None, **settings)


def open_tent(**flags: Any) -> "Tent":
    return open_narrator(**flags).tent
