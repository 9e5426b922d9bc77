"""How statuses, ages and errors are put on screen. Nothing here is read as markup."""

from collections.abc import Sequence
from typing import Any

from textual.content import Content

Json = dict[str, Any]

_BARS = {"healthy": "▂", "worth_your_eyes": "█", "finding": "█", "unreadable": "·"}
_COLOURS = {"healthy": "$text-success", "worth_your_eyes": "$text-warning", "finding": "$text-error"}


class TuiError(Exception):
    """Something to tell the grower, in place of a traceback."""


def plain(text: str, style: str = "") -> Content:
    """Text to show literally, with no markup or control characters, since a name may hold brackets or escape codes."""
    return (
        Content.styled("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style) if text else Content()
    )


def status_line(shown: Json) -> Content:
    """The status symbol and summary of a reading or a camera, in the status's colour."""
    verdict = shown["verdict"]
    colour = "$text-error" if verdict.get("camera_fault") else _COLOURS.get(verdict["status"], "$text")
    return plain(f"{shown['sign']} {shown['summary']}", f"bold {colour}")


def strip(statuses: Sequence[str], cursor: int | None = None) -> Content:
    """A history strip, with one bar for each status. The bar's height shows the status, as well as its colour."""
    return Content("").join(
        Content.styled("◆", "bold $text-accent")
        if place == cursor
        else Content.styled(_BARS.get(status, "▄"), _COLOURS.get(status, "$foreground 50%"))
        for place, status in enumerate(statuses)
    )


def freshness(camera: Json) -> Content:
    if camera["stale"] and camera["reading"]:
        return plain(f" STALE: {camera['age']} ", "bold reverse")
    return plain(camera["age"], "$text-muted")


def when(time: str) -> str:
    return time[:16].replace("T", " ")
