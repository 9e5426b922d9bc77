"""A camera's days and nights: when its lights came on, and when darkness or sameness has lasted too long."""

from grow_narrator.tent.cameras import CameraState
from grow_narrator.tent.sources.frames import Measured
from grow_narrator.vision.camera.gate import Judgement, Sighting
from grow_narrator.vision.camera.look import Look

LONGEST_NIGHT_HOURS = 20

SHORTEST_NIGHT_HOURS = 3

FROZEN_HOURS = 0.5
"""How long the picture must stay identical before the camera counts as frozen."""

FAULT_FRAMES = 3
"""The fewest bad frames or failed attempts in a row that can make a camera fault."""


def is_frozen(state: CameraState, frame: Measured) -> bool:
    if not frame.fingerprint or frame.fingerprint != state.fingerprint:
        state.fingerprint, state.same_since, state.same_frames = frame.fingerprint, state.hour, 0
    state.same_frames += 1
    return (
        isinstance(frame.look, Look)
        and state.same_frames >= FAULT_FRAMES
        and state.hour - state.same_since >= FROZEN_HOURS
    )


def sighting_now(state: CameraState, reading_id: int, size: tuple[int, int]) -> Sighting:
    if state.unreadable_since is not None and state.hour - (state.last_lit or 0) >= SHORTEST_NIGHT_HOURS:
        state.lights_on = state.hour
    state.last_lit = state.hour
    return Sighting(id=reading_id, hour=state.hour, lights_on=state.lights_on, size=size)


def after_a_long_night(state: CameraState, judgement: Judgement) -> Judgement:
    """Track the run of unreadable frames in `state`, and make it a fault once it outlasts the longest night."""
    if not judgement.reason:
        state.unreadable_since, state.unreadable_frames = None, 0
        return judgement
    state.unreadable_since = state.hour if state.unreadable_since is None else state.unreadable_since
    state.unreadable_frames += 1
    too_long = state.unreadable_frames >= FAULT_FRAMES and state.hour - state.unreadable_since > LONGEST_NIGHT_HOURS
    return Judgement("unreadable", reason=judgement.reason, is_fault=judgement.is_fault or too_long)
