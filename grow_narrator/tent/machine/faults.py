"""The camera's side of its state: what keeps it from seeing, and what is wrong with its lamp, clock or pictures."""

from grow_narrator.tent.labels import NOTICES
from grow_narrator.tent.machine.events import Finding, Raised, Sight
from grow_narrator.tent.machine.state import CameraState, Darkness, Sameness

LONGEST_NIGHT_HOURS = 20
FROZEN_HOURS = 0.5
FAULT_FRAMES = 3
"""The fewest bad frames or failed attempts that can make a fault."""
FLAWS_KEPT = 8
_FLAWS = ("smeared", "banded")
"""These spoil a lit frame here and there, so they are counted among the latest frames and not by the hour."""
_LAMP_IS_OFF = ("too_dark", "colour_cast")
"""A frame with too little colour to measure at all is lit by infrared or a night light."""


def blinding(faults: list[str]) -> list[str]:
    """The faults under which the plants are not watched at all."""
    return [fault for fault in faults if fault not in NOTICES]


def set_fault(state: CameraState, fault: str, is_present: bool) -> None:
    if is_present != (fault in state.faults):
        state.faults = [*state.faults, fault] if is_present else [one for one in state.faults if one != fault]


def see_again(state: CameraState) -> None:
    state.faults = [fault for fault in state.faults if fault in NOTICES]


def alerts_between(before: list[str], after: list[str]) -> list[Raised]:
    """Each fault is reported as it begins. The camera is back only once nothing at all keeps it from seeing."""
    alerts = [Raised("fault_cleared", fault) for fault in before if fault in NOTICES and fault not in after]
    if blinding(before) and not blinding(after):
        alerts.append(Raised("fault_cleared"))
    return alerts + [Raised("fault", fault) for fault in after if fault not in before]


def is_frozen(state: CameraState, sight: Sight) -> bool:
    """Follow the run of identical frames. Dark ones may well be identical."""
    hour = state.clock.hour
    if not sight.fingerprint or sight.fingerprint != state.sameness.fingerprint:
        state.sameness = Sameness(fingerprint=sight.fingerprint, since=hour)
    state.sameness.frames += 1
    has_lasted = state.sameness.frames >= FAULT_FRAMES and hour - state.sameness.since >= FROZEN_HOURS
    return has_lasted and not sight.unreadable


def follow_picture(state: CameraState, finding: Finding) -> Finding:
    """Open and close the faults that a current frame shows. Returns its finding, marked if that is a fault."""
    # Any new picture, even a dark one, shows that a camera is neither dead nor frozen.
    set_fault(state, "no_picture", False)
    set_fault(state, "frozen", finding.reason == "frozen")
    if not (reason := finding.reason):
        state.darkness = None
        see_again(state)
        return finding
    hour = state.clock.hour
    run = state.darkness = state.darkness or Darkness(since=hour, reason=reason, reason_since=hour)
    if run.reason != reason:
        run.reason, run.reason_since = reason, hour
    run.frames += 1
    # Nights come and go during another fault, so a second one needs a whole day of its own.
    since = run.reason_since if blinding(state.faults) else max(run.since, state.last_lit or 0)
    if finding.is_fault or (run.frames >= FAULT_FRAMES and hour - since > LONGEST_NIGHT_HOURS):
        set_fault(state, reason, True)
    return Finding("unreadable", reason=reason, is_fault=reason in blinding(state.faults))


def follow_flaws(state: CameraState, finding: Finding) -> None:
    if finding.reason in (None, *_FLAWS):
        state.flaws = [*state.flaws, finding.reason or ""][-FLAWS_KEPT:]
    for flaw in _FLAWS:
        is_new = finding.reason == flaw and state.flaws.count(flaw) >= FAULT_FRAMES
        set_fault(state, flaw, is_new or (flaw in state.faults and flaw in state.flaws))


def follow_lamp(state: CameraState, sight: Sight) -> None:
    if sight.unreadable in _LAMP_IS_OFF:
        state.lamp.see(state.clock.hour, None)
    elif sight.colour and sight.unreadable in (None, *_FLAWS):
        state.lamp.see(state.clock.hour, sight.colour)
    report_lamp(state)


def report_lamp(state: CameraState) -> None:
    for fault in ("lamp_off", "lamp_on"):
        set_fault(state, fault, state.lamp.fault == fault)
