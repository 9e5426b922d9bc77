"""What to show of a camera's state at a given time. An all-clear needs a recent, lit and readable frame."""

from typing import Literal, NamedTuple

from grow_narrator.tent.machine.faults import blinding
from grow_narrator.tent.machine.state import CameraState
from grow_narrator.verdicts.verdict import FLAGGED


class View(NamedTuple):
    leads_with: Literal["reading", "fault", "nothing_recent"]
    reading_id: int | None
    """The frame to show. A fault never takes its place."""
    fault: str | None
    """The fault that matters most."""
    is_stale: bool


def view_of(state: CameraState, now: float, longest_silence: float, stands_for: float) -> View:
    """A camera is stale after `longest_silence` seconds with no frame, or `stands_for` with no readable one."""
    standing, unseeing = state.plants.standing, blinding(state.faults)
    fault = "no_picture" if "no_picture" in unseeing else next(reversed(unseeing or state.faults), None)
    is_stale = abs(now - (state.clock.last_taken or 0)) > longest_silence or bool(
        standing and abs(now - standing.taken) > stands_for
    )
    reading_id = standing.id if standing else state.latest_id
    if standing and standing.status in FLAGGED and (state.plants.changes or not unseeing):
        return View("reading", reading_id, fault, is_stale)
    if unseeing:
        # A picture that has gone wrong explains its own fault.
        return View("fault", reading_id if fault == "no_picture" else state.latest_id, fault, is_stale)
    return View("nothing_recent" if is_stale or not reading_id else "reading", reading_id, fault, is_stale)
