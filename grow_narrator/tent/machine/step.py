"""The step from a state and an event to a new state and its alerts."""

from typing import NamedTuple

from grow_narrator.tent.machine import faults, plants
from grow_narrator.tent.machine.clock import Arrival
from grow_narrator.tent.machine.events import (
    Event,
    Finding,
    FrameSeen,
    GateChanged,
    GrabFailed,
    Outcome,
    Raised,
    Sight,
    TimePassed,
    Undone,
    VerdictPosted,
)
from grow_narrator.tent.machine.state import CameraState, Standing
from grow_narrator.verdicts.verdict import FLAGGED

REMINDER_HOURS = 24
SHORTEST_NIGHT_HOURS = 3
_ACCEPTABLE = ("resized", "colour_cast", "too_bright", "banded")
_NO_PICTURE = Finding("unreadable", reason="no_picture", is_fault=True)


class Moment(NamedTuple):
    """Where a frame falls in the camera's day, which the health gate needs in order to judge it."""

    time: float
    hour: float
    lights_on: float | None
    is_current: bool
    is_frozen: bool


def moment_of(state: CameraState, sight: Sight) -> Moment:
    return _receive(state.model_copy(deep=True), sight)


def step(state: CameraState, event: Event) -> Outcome:
    """`state` itself is left as it was."""
    outcome = Outcome(state.model_copy(deep=True))
    match event:
        case FrameSeen():
            _frame_seen(outcome, event)
        case VerdictPosted():
            _verdict_posted(outcome, event)
        case GrabFailed():
            outcome.state.failures += 1
            _lose_the_picture(outcome, outcome.state.failures >= faults.FAULT_FRAMES)
        case TimePassed():
            # For a camera that has never sent anything, the wait begins when it is first looked for.
            waiting_since = outcome.state.clock.last_arrived = state.clock.last_arrived or event.now
            _lose_the_picture(outcome, event.now - waiting_since > event.longest_silence)
        # What the grower does is no news to the grower, so it raises no alert.
        case GateChanged():
            _gate_changed(outcome, event)
            return outcome
        case Undone():
            _undone(outcome, event)
            return outcome
    outcome.alerts[:0] = faults.alerts_between(state.faults, outcome.state.faults)
    return outcome


def _receive(state: CameraState, sight: Sight) -> Moment:
    time, is_current = state.clock.place(sight.arrival)
    hour, is_frozen = state.clock.hour, is_current and faults.is_frozen(state, sight)
    if is_current and not is_frozen and not sight.unreadable:
        if state.darkness and hour - (state.last_lit or 0) >= SHORTEST_NIGHT_HOURS:
            state.lights_on = hour
        state.last_lit = hour
    return Moment(time, hour, state.lights_on, is_current, is_frozen)


def _frame_seen(outcome: Outcome, event: FrameSeen) -> None:
    state, sight = outcome.state, event.sight
    moment = _receive(state, sight)
    faults.set_fault(state, "wrong_clock", state.clock.is_wrong)
    if moment.is_frozen:
        finding = Finding("unreadable", reason="frozen", is_fault=True)
    else:
        finding = event.judged or Finding("unreadable", reason=sight.unreadable)
    if moment.is_current:
        state.latest_id, state.failures = event.id, 0
        finding = faults.follow_picture(state, finding)
        faults.follow_flaws(state, finding)
        if not moment.is_frozen:
            faults.follow_lamp(state, sight)
    if finding.status != "unreadable":
        may_reassure = _may_reassure(state, sight.arrival, moment.time, moment.is_current)
        if moment.is_current:
            _follow_the_gate(outcome, event, is_learning=finding.status == "learning", may_reassure=may_reassure)
        finding = plants.told(state.plants, finding)
        offered = Standing(id=event.id, taken=moment.time, status=finding.status)
        plants.offer_standing(state.plants, offered, may_reassure=may_reassure)
    outcome.says, outcome.time, outcome.is_current = finding, moment.time, moment.is_current


def _follow_the_gate(outcome: Outcome, event: FrameSeen, *, is_learning: bool, may_reassure: bool) -> None:
    state = outcome.state
    if not is_learning:
        state.reminded = None
        outcome.alerts += plants.follow(state.plants, event.lasting, can_clear=may_reassure)
        return
    plants.hold(state.plants, ())
    if state.reminded is None or (event.reminds_daily and state.clock.hour - state.reminded >= REMINDER_HOURS):
        state.reminded = state.clock.hour
        outcome.alerts.append(Raised("learning"))


def _verdict_posted(outcome: Outcome, event: VerdictPosted) -> None:
    """Another classifier does its own smoothing, so episodes follow its verdicts at once."""
    state, finding = outcome.state, event.finding
    time, is_current = state.clock.place(event.arrival)
    faults.set_fault(state, "wrong_clock", state.clock.is_wrong)
    if is_current:
        state.latest_id = event.id
        if finding.status != "unreadable":
            faults.see_again(state)
        elif finding.reason != "no_picture":
            faults.set_fault(state, "no_picture", False)
        if finding.is_fault:
            faults.set_fault(state, finding.reason or "unreadable", True)
    may_reassure = _may_reassure(state, event.arrival, time, is_current)
    if finding.status in FLAGGED:
        outcome.alerts += plants.follow(state.plants, finding.changes or (plants.UNNAMED,), can_clear=may_reassure)
    elif finding.status == "healthy":
        outcome.alerts += plants.follow(state.plants, (), can_clear=may_reassure)
    if finding.status != "unreadable":
        offered = Standing(id=event.id, taken=time, status=finding.status)
        plants.offer_standing(state.plants, offered, may_reassure=may_reassure)
    outcome.says, outcome.time, outcome.is_current = finding, time, is_current


def _may_reassure(state: CameraState, arrival: Arrival, time: float, is_current: bool) -> bool:
    """An item may be the newest that is rightly dated, and still be from before an alarm that was not."""
    alarm = state.plants.standing
    is_from_before = alarm and alarm.status in FLAGGED and time < alarm.taken <= (arrival.arrived or time)
    return is_current and not is_from_before


def _lose_the_picture(outcome: Outcome, is_lost: bool) -> None:
    if is_lost and "no_picture" not in outcome.state.faults:
        faults.set_fault(outcome.state, "no_picture", True)
        outcome.says = _NO_PICTURE


def _gate_changed(outcome: Outcome, event: GateChanged) -> None:
    state, was_open = outcome.state, outcome.state.plants.changes
    if event.answers_the_episode:
        plants.release(state.plants, event.lasting)
    elif event.has_baseline is not None:
        plants.hold(state.plants, event.lasting)
    if event.lamp != "as_before" or (event.confirms and state.lamp.fault):
        state.lamp.expect_a_change(state.clock.hour if event.lamp == "flips" else None)
        faults.report_lamp(state)
    if event.confirms:
        state.faults = [fault for fault in state.faults if fault not in _ACCEPTABLE]
    if state.plants.changes and state.plants.changes == was_open:
        return
    standing = state.plants.standing = event.confirms or state.plants.standing
    is_a_startling_frame = standing and standing.status in FLAGGED and not was_open
    if event.confirms or not (is_a_startling_frame and event.has_baseline):
        _restate(outcome, event.has_baseline)


def _undone(outcome: Outcome, event: Undone) -> None:
    state, memory = outcome.state, event.memory
    has_seen_more = bool(state.plants.standing and state.plants.standing.id != memory.standing_after)
    has_no_gate = event.has_baseline is None
    plants.restore(state.plants, memory, [*state.plants.changes, *memory.ended] if has_no_gate else event.lasting)
    if memory.lamp:
        state.lamp = memory.lamp.model_copy(deep=True)
    for fault in memory.accepted:
        faults.set_fault(state, fault, True)
    faults.report_lamp(state)
    if not has_seen_more:
        state.plants.standing = memory.plants.standing
    standing = state.plants.standing
    is_too_good = standing and standing.status not in FLAGGED and (state.plants.changes or not event.has_baseline)
    if is_too_good and (has_seen_more or state.plants.changes):
        _restate(outcome, event.has_baseline)


def _restate(outcome: Outcome, has_baseline: bool | None) -> None:
    """Say again how the plants were on the standing frame. Another classifier's last word is left as it was."""
    known = outcome.state.plants
    if known.standing and (has_baseline is not None or known.changes):
        outcome.says = plants.told(known, Finding("healthy" if has_baseline else "learning"))
        known.standing = known.standing.model_copy(update={"status": outcome.says.status})
