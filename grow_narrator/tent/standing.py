"""What a camera says now, and how that compares with before. Both come from stored verdicts alone."""

import json
from datetime import datetime

from grow_narrator.narrator.questions import Course, Trend
from grow_narrator.tent.cameras import Camera, CameraSettings
from grow_narrator.tent.records import CameraStatus, Reading
from grow_narrator.tent.store.episodes import Episodes
from grow_narrator.tent.store.readings import History
from grow_narrator.verdicts.verdict import Verdict

STANDS_FOR_HOURS = 21
"""The longest night, and an hour for the first frame after it."""
LOOK_BACK_HOURS = 14 * 24
SAME_WITHIN = 0.04
RECENT = 48


def longest_silence(settings: CameraSettings) -> float:
    """In seconds. A camera that is not asked for its frames may send none all night."""
    interval = settings.every_minutes * 60
    return max(3 * interval, 3600) if settings.is_polled else max(2 * interval, STANDS_FOR_HOURS * 3600)


def status_of(history: History, camera: Camera, now: float) -> CameraStatus:
    """With no narration yet."""
    settings, state, episodes = camera.settings, camera.state, Episodes(history)
    fault, problem = (episodes.open_one(camera.id, kind) for kind in ("fault", "plant"))
    reading_id = fault["peak_reading"] if fault else state.standing_id or state.latest_id
    reading = history.reading(reading_id) if reading_id else None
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
    gate = history.database.one(
        "SELECT json_extract(gate, '$.stage'), json_array_length(gate, '$.baseline') FROM cameras WHERE id = ?",
        camera.id,
    )
    return CameraStatus.model_construct(
        id=camera.id,
        name=camera.name,
        kind=settings.kind,
        source=settings.shown_source,
        crop=settings.crop,
        every_minutes=settings.every_minutes,
        stage=gate[0] or "vegetative",
        confirmed=bool(gate[1]),
        verdict=verdict,
        summary=verdict.summary(history.catalogue),
        narration="",
        reading=reading,
        age_seconds=age,
        stale=stale,
        problem=True if problem else False if verdict.status == "healthy" else None,
        fault=json.loads(fault["problems"])[0] if fault else None,
        snoozed_until=datetime.fromtimestamp(state.snoozed[1]).astimezone()
        if state.snoozed and state.is_snoozed(now)
        else None,
        recent=history.recent_statuses(camera.id, RECENT),
    )


def trend_of(history: History, status: CameraStatus, now: float) -> Trend | None:
    if not status.reading:
        return None
    verdict, taken = status.verdict, status.reading.time.timestamp()
    start = taken - LOOK_BACK_HOURS * 3600

    def find(statuses: str, end: float, order: str) -> Reading | None:
        row = history.database.one(
            f"SELECT * FROM readings WHERE camera = ? AND status IN ({statuses}) AND taken >= ? AND taken < ? "
            f"ORDER BY taken {order} LIMIT 1",
            status.id,
            start,
            end,
        )
        return history.as_reading(row) if row else None

    flagged = "'finding', 'worth_your_eyes'"
    course: Course
    if verdict.is_flagged:
        # The day before, at a like hour, or else as far back as there is.
        earlier = find(f"{flagged}, 'healthy'", taken - 23 * 3600, "DESC") or find(
            f"{flagged}, 'healthy'", taken, "ASC"
        )
        course = _compare(verdict, earlier.verdict) if earlier else "unknown"
    elif earlier := find(flagged, taken + 1, "DESC"):
        course = "cleared" if verdict.status == "healthy" else "unknown"
    else:
        earlier, course = find("'healthy'", taken, "ASC") if verdict.status == "healthy" else None, "quiet"
    return Trend(course, _aged(earlier.verdict, earlier, now)) if earlier else None


def _compare(verdict: Verdict, earlier: Verdict) -> Course:
    if not earlier.is_flagged:
        return "new"
    steps = [verdict.gates[kind] - earlier.gates.get(kind, 0) for kind in verdict.changes if kind in verdict.gates]
    if not steps:
        return "continuing"
    return "larger" if max(steps) > SAME_WITHIN else "smaller" if max(steps) < -SAME_WITHIN else "steady"


def _aged(verdict: Verdict, reading: Reading, now: float) -> Verdict:
    hours = (now - reading.time.timestamp()) / 3600
    return verdict.model_copy(update={"age_hours": round(hours) if hours >= 1 else None})
