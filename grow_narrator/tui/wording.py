"""How statuses, ages and the chain's steps are put on screen. Nothing here is read as markup."""

from collections.abc import Sequence
from typing import Any

from textual.content import Content

Json = dict[str, Any]

_SIGNS = {"healthy": "✓", "worth_your_eyes": "▲", "finding": "●", "learning": "…"}
_BARS = {"healthy": "▂", "worth_your_eyes": "█", "finding": "█", "unreadable": "·"}
_COLOURS = {"healthy": "$text-success", "worth_your_eyes": "$text-warning", "finding": "$text-error"}
_SIGNALS = {
    "droop": "Droop",
    "yellowing": "Canopy colour",
    "lost_canopy": "Lost canopy",
    "unfamiliar": "Novelty",
    "like_marked": "Like a marked problem",
}


def plain(text: str, style: str = "") -> Content:
    """A name may hold brackets or escape codes."""
    return (
        Content.styled("".join(c if c.isprintable() or c == "\n" else "?" for c in text), style) if text else Content()
    )


def is_flagged(verdict: Json) -> bool:
    return verdict["status"] in ("finding", "worth_your_eyes")


def status_line(verdict: Json, summary: str) -> Content:
    colour = "$text-error" if verdict.get("camera_fault") else _COLOURS.get(verdict["status"], "$text")
    return plain(f"{_SIGNS.get(verdict['status'], '?')} {summary}", f"bold {colour}")


def strip(statuses: Sequence[str], cursor: int | None = None) -> Content:
    """Height tells the status, as well as colour."""
    return Content("").join(
        Content.styled("◆", "bold $text-accent")
        if place == cursor
        else Content.styled(_BARS.get(status, "▄"), _COLOURS.get(status, "$foreground 50%"))
        for place, status in enumerate(statuses)
    )


def ago(seconds: float) -> str:
    if seconds < 90:
        return "just now"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min ago"
    return f"{seconds / 3600:.0f} h ago" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days ago"


def freshness(camera: Json) -> Content:
    if camera["age_seconds"] is None:
        return plain("no frame yet", "$text-muted")
    age = ago(camera["age_seconds"])
    return plain(f" STALE: {age} ", "bold reverse") if camera["stale"] else plain(age, "$text-muted")


def when(time: str) -> str:
    return time[:16].replace("T", " ")


def steps_of(verdict: Json, from_camera: bool) -> list[tuple[str, str]]:
    """Each step of the chain that ran, and what it decided."""
    status, gates = verdict["status"], verdict.get("gates") or {}
    if verdict.get("basis") == "answers":
        return [("Walk-through", "the key was matched with your answers")]
    if status == "unreadable":
        return [("Quality", f"stopped: {(verdict.get('reason') or 'unreadable').replace('_', ' ')}")]
    steps = [
        ("Quality", "readable"),
        ("Backbone", f"ran on {verdict['runtime']}" if verdict.get("runtime") else "ran earlier or elsewhere"),
    ]
    if from_camera:
        if status == "learning":
            return [*steps, ("Health gate", "no baseline yet: confirm once the plants look well")]
        for kind, name in _SIGNALS.items():
            level = gates.get(kind, 0) / max(1 - gates.get(kind, 0), 0.01)
            flagged = kind in verdict.get("changes", ())
            if kind != "like_marked" or kind in gates:
                steps.append((name, f"{'FLAGGED' if flagged else 'usual'}, at {level:.1f} times the alert level"))
        return steps

    def score(gate: str) -> str:
        return f" ({gates[gate]:.0%})" if gate in gates else ""

    steps.append(("Plant gate", ("stopped: no plant" if status == "no_plant" else "a plant") + score("plant")))
    if status != "no_plant":
        steps.append(("Seedling gate", "stopped: a seedling" + score("seedling") if status == "seedling" else "grown"))
    if status not in ("no_plant", "seedling"):
        steps.append(("Crop", (verdict.get("crop") or "not one that is known") + (score("crop") or " (as you said)")))
        outcomes = {
            "unsupported_crop": "none is trusted",
            "worth_your_eyes": "not sure enough to say",
            "healthy": "healthy",
        }
        named = ", ".join(verdict.get("conditions", ())).replace("_", " ")
        sure = f" ({verdict['confidence']:.0%})" if verdict.get("confidence") else ""
        steps.append(("Specialist", outcomes.get(status, named) + sure))
    return steps
