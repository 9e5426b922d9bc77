"""A camera's current status, and how that compares with before. Both come from stored verdicts alone."""

from collections.abc import Sequence
from datetime import datetime

from grow_narrator.narrator.questions import Course, Trend
from grow_narrator.tent.cameras import Camera, CameraSettings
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
    fault, problem = (history.episodes.find_open(camera.id, kind) for kind in ("fault", "plant"))
    reading_id = fault.peak_reading_id if fault else state.standing_id or state.latest_id
    reading = history.readings.get(reading_id) if reading_id else None
    age = now - reading.time.timestamp() if reading else None
    stale = not fault and (
        abs(now - (state.last_taken or 0)) > longest_silence(settings)
        or abs(age or 0) > STANDS_FOR_HOURS * 3600 + settings.every_minutes * 60
    )
    if reading and (not stale or reading.verdict.is_flagged):
        verdict = reading.verdict
    else:
        verdict = Verdict(status="unreadable", reason="no_picture", camera=camera.name, crop=settings.crop)
    if reading and reading.verdict.status != "unreadable":
        verdict = _aged(verdict, reading, now)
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
        summary=verdict.summary(history.catalogue),
        narration="",
        reading=reading,
        age_seconds=age,
        stale=stale,
        problem=bool(problem) if problem or verdict.status == "healthy" else None,
        fault=fault.problems[0] if fault else None,
        snoozed_until=datetime.fromtimestamp(state.snoozed[1]).astimezone()
        if state.snoozed and state.is_snoozed(now)
        else None,
        recent=history.readings.recent_statuses(camera.id, RECENT_STATUSES),
    )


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
