"""A camera's current status, and how that compares with before. Both come from stored verdicts alone."""

from collections.abc import Sequence
from datetime import datetime

from grow_narrator.narrator.questions import Course, Trend
from grow_narrator.tent.cameras import Camera, CameraSettings
from grow_narrator.tent.grower import undoable_note
from grow_narrator.tent.labels import HELD_NOTICE, fault_notice
from grow_narrator.tent.machine.view import view_of
from grow_narrator.tent.records import CameraStatus, Reading
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import FLAGGED, Status, Verdict

STANDS_FOR_HOURS = 21
"""How long a reading stays current: the longest night, and an hour for the first frame after it."""
LOOK_BACK_HOURS = 14 * 24
SAME_WITHIN = 0.04
"""A gate score that has moved by no more than this counts as steady."""
RECENT_STATUSES = 48


def longest_silence(settings: CameraSettings) -> float:
    """The seconds without a frame after which a camera is stale. One that is not polled may send none all night."""
    if settings.is_polled:
        return settings.longest_gap_seconds
    return max(2 * settings.every_minutes * 60, STANDS_FOR_HOURS * 3600)


def status_of(history: History, camera: Camera, now: float) -> CameraStatus:
    """The camera's status at the Unix time `now`. Its `narration` is left empty, for the caller to fill in."""
    settings, state = camera.settings, camera.state
    view = view_of(state, now, longest_silence(settings), STANDS_FOR_HOURS * 3600 + settings.every_minutes * 60)
    reading = history.readings.get(view.reading_id) if view.reading_id else None
    if reading and view.leads_with == "reading":
        verdict = reading.verdict
    else:
        verdict = _nothing_seen(camera, view.fault if view.leads_with == "fault" else None)
    if reading and reading.verdict.status != "unreadable" and view.leads_with != "fault":
        verdict = _aged(verdict, reading, now)
    untold = [fault_notice(fault) for fault in state.faults if view.leads_with != "fault" or fault != view.fault]
    sentences = [HELD_NOTICE] if state.plants.held and settings.has_own_gate else []
    sentences += [one.text for one in untold]
    is_all_clear = verdict.status == "healthy"
    gate = history.gates.summary(camera.id)
    return CameraStatus.model_construct(
        id=camera.id,
        name=camera.name,
        kind=settings.kind,
        is_live=settings.is_live,
        has_own_gate=settings.has_own_gate,
        source=settings.shown_source,
        crop=settings.crop,
        every_minutes=settings.every_minutes,
        stage=gate.stage,
        confirmed=gate.has_baseline,
        verdict=verdict,
        summary=" · ".join([verdict.summary(history.catalogue), *dict.fromkeys(one.title for one in untold)]),
        narration="",
        reading=reading,
        age_seconds=max(now - reading.time.timestamp(), 0) if reading else None,
        stale=view.is_stale,
        problem=bool(state.plants.changes) if state.plants.changes or is_all_clear else None,
        fault=view.fault,
        faults=state.faults,
        notice=" ".join(dict.fromkeys(sentences)),
        snoozed_until=datetime.fromtimestamp(state.snoozed[1]).astimezone()
        if state.snoozed and state.is_snoozed(now)
        else None,
        undoable_note=undoable_note(history, camera),
        recent=history.readings.recent_statuses(camera.id, RECENT_STATUSES),
    )


def _nothing_seen(camera: Camera, fault: str | None) -> Verdict:
    """The verdict on a camera that has this fault, or else no recent picture."""
    fields = {"status": "unreadable", "camera_fault": bool(fault), "camera": camera.name, "crop": camera.settings.crop}
    # A posted fault need not give a reason.
    return Verdict.model_validate(fields | {"reason": None if fault == "unreadable" else fault or "no_picture"})


def trend_of(history: History, status: CameraStatus, now: float) -> Trend | None:
    if not status.reading:
        return None
    verdict, taken = status.verdict, status.reading.time.timestamp()
    start = taken - LOOK_BACK_HOURS * 3600

    def find(statuses: Sequence[Status], end: float, *, latest: bool) -> Reading | None:
        return history.readings.find(status.id, statuses, start, end, latest=latest)

    course: Course
    if verdict.is_flagged:
        # Compare with the day before at a like hour, or else with the earliest reading that there is.
        judged: tuple[Status, ...] = (*FLAGGED, "healthy")
        earlier = find(judged, taken - 23 * 3600, latest=True) or find(judged, taken, latest=False)
        course = _compare(verdict, earlier.verdict) if earlier else "unknown"
    elif earlier := find(FLAGGED, taken + 1, latest=True):
        course = "cleared" if verdict.status == "healthy" else "unknown"
    else:
        earlier = find(["healthy"], taken, latest=False) if verdict.status == "healthy" else None
        course = "quiet"
    return Trend(course, _aged(earlier.verdict, earlier, now)) if earlier else None


def _compare(verdict: Verdict, earlier: Verdict) -> Course:
    if not earlier.is_flagged:
        return "new"
    steps = [verdict.gates[kind] - earlier.gates.get(kind, 0) for kind in verdict.changes if kind in verdict.gates]
    if not steps:
        return "continuing"
    if max(steps) > SAME_WITHIN:
        return "larger"
    return "smaller" if max(steps) < -SAME_WITHIN else "steady"


def _aged(verdict: Verdict, reading: Reading, now: float) -> Verdict:
    hours = (now - reading.time.timestamp()) / 3600
    return verdict.model_copy(update={"age_hours": round(hours) if hours >= 1 else None})
