"""A plant-camera assistant: classifiers write a verdict, a small local model words it, and a checker keeps it true."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grow_narrator.app.narrator import Narrator
    from grow_narrator.host.errors import NarratorError
    from grow_narrator.verdicts.verdict import Verdict

__all__ = ["Narrator", "NarratorError", "Verdict"]

_HOMES = {
    "Narrator": "app.narrator",
    "NarratorError": "host.errors",
    "Verdict": "verdicts.verdict",
}


def __getattr__(name: str) -> Any:
    # Importing one part of the package should not pay for all the others.
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
