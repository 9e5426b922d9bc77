"""What happens to a camera: a frame, a failure to get one, a verdict from elsewhere, or a word from the grower."""

from collections.abc import Sequence
from datetime import datetime

from grow_narrator.host.errors import InputError
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.records import AlertKind, now
from grow_narrator.tent.rhythm import (
    FAULT_FRAMES,
    LONGEST_NIGHT_HOURS,
    after_a_long_night,
    is_frozen,
    sighting_now,
)
from grow_narrator.tent.sources.frames import Measured
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.camera.gate import HealthGate, Judgement, Note
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.signals import region_of

REMINDER_HOURS = 24


class Monitor:
    def __init__(self, history: History, channels: Sequence[str]) -> None:
        self._history = history
        self._readings = history.readings
        self._episodes = history.episodes
        self._gates = history.gates
        self._channels = ["log", *channels]

    def record_frame(self, camera_id: int, time: datetime, source: str, identity: str, frame: Measured) -> int:
        with self._history.editing_camera(camera_id) as camera:
            if known := self._readings.with_identity(identity):
                return known.id
            state, reading_id = camera.state, self._readings.next_id()
            state.advance(time.timestamp())
            state.latest_id, state.failures = reading_id, 0
            gate, usual_id = None, None
            if is_frozen(state, frame):
                judgement = Judgement("unreadable", reason="frozen", is_fault=True)
            elif isinstance(frame.look, Look):
                gate = self._gates.load(camera_id)
                sighting = sighting_now(state, reading_id, frame.size)
                self._gates.add_look(camera_id, reading_id, frame.look)
                judgement = gate.judge(sighting, frame.look, self._gates.looks)
                like_hours = gate.like_hours(sighting, gate.baseline)
                usual_id = next((one.id for one in like_hours if one.id != reading_id), None)
            else:
                judgement = Judgement("unreadable", reason=frame.look)
            judgement = after_a_long_night(state, judgement)
            verdict = self._verdict(camera, time, judgement, gate).model_copy(update={"runtime": frame.runtime})
            self._readings.add(
                camera_id,
                time,
                source,
                verdict,
                identity=identity,
                picture=self._history.frames.save(reading_id, frame.jpeg) if frame.jpeg else None,
                heat_map=None if judgement.cells is None else judgement.cells / judgement.cells.max(),
                shadow=frame.shadow,
                usual_id=usual_id,
                levels=judgement.levels,
                evidence=judgement.evidence,
            )
            if gate:
                self._gates.save(camera_id, gate)
                if state.hour < gate.baseline_fills_until:
                    self._gates.label_baseline(gate)
            self._follow(camera, reading_id, time, judgement, gate)
            if frame.jpeg:
                self._history.frames.trim()
        return reading_id

    def record_failure(self, camera_id: int, cause: str, *, at_once: bool = False) -> int | None:
        """Count a failure to get a frame. If that opens a camera fault, return the id of the reading that says so."""
        with self._history.editing_camera(camera_id) as camera:
            camera.state.failures += 1
            if (camera.state.failures < FAULT_FRAMES and not at_once) or self._episodes.find_open(camera_id, "fault"):
                return None
            time, judgement = now(), Judgement("unreadable", reason="no_picture", is_fault=True)
            reading_id = self._readings.add(camera_id, time, cause, self._verdict(camera, time, judgement))
            self._follow(camera, reading_id, time, judgement)
        return reading_id

    def record_verdict(self, camera_id: int, verdict: Verdict, source: str, identity: str | None) -> int:
        """Store another classifier's verdict. That classifier does its own smoothing, so episodes follow at once."""
        with self._history.editing_camera(camera_id) as camera:
            state, time = camera.state, verdict.time or now()
            reading_id = self._readings.add(camera_id, time, source, verdict, identity=identity)
            # A verdict that arrives late is stored, but does not replace a newer one. It does replace it if it is far
            # earlier, or if the newer one is dated in the future, since either means that a clock was corrected.
            newest = state.last_taken if state.last_taken and state.last_taken <= now().timestamp() else 0
            if 0 < newest - time.timestamp() < LONGEST_NIGHT_HOURS * 3600:
                return reading_id
            state.advance(time.timestamp())
            state.latest_id = reading_id
            alerts = []
            if verdict.camera_fault or verdict.status != "unreadable":
                faults = [verdict.reason or "unreadable"] if verdict.camera_fault else []
                alerts.append(self._episodes.follow(camera_id, "fault", faults, reading_id, time))
            if verdict.is_flagged or verdict.status == "healthy":
                named = verdict.candidates(self._history.catalogue) or verdict.changes or ["unnamed"]
                problems = named if verdict.is_flagged else []
                alerts.append(self._episodes.follow(camera_id, "plant", problems, reading_id, time))
            if verdict.status != "unreadable":
                state.standing_id = reading_id
            self._alert(camera, reading_id, alerts)
        return reading_id

    def confirm(self, camera_id: int) -> None:
        with self._history.editing_camera(camera_id) as camera:
            gate = self._gates.load(camera_id)
            if not gate.seen:
                raise InputError(f"{camera.name} has no readable frame to confirm", "Wait for one with the lights on.")
            gate.confirm(camera.state.hour)
            self._gates.label_baseline(gate)
            fault = self._episodes.find_open(camera_id, "fault")
            if fault and fault.peak_reading_id <= gate.seen[-1].id:  # The grower has accepted the new size or colour.
                self._episodes.close(camera_id, "fault", now())
            camera.state.standing_id = gate.seen[-1].id
            self.restate(camera, gate, "confirmed")

    def note(self, camera_id: int, note: Note) -> None:
        with self._history.editing_camera(camera_id) as camera:
            gate, state = self._gates.load(camera_id), camera.state
            since_last_frame = now().timestamp() - (state.last_taken or 0) if camera.settings.kind != "archive" else 0
            gate.note(note, state.hour + min(max(since_last_frame / 3600, 0), LONGEST_NIGHT_HOURS))
            self.restate(camera, gate, note)

    def restate(self, camera: Camera, gate: HealthGate, why: str) -> None:
        """Save a gate that the grower has changed, and bring the camera's current verdict into line with it.

        No alert is raised, since the grower made the change.
        """
        self._gates.save(camera.id, gate)
        self._history.cameras.add_note(camera.id, why)
        judgement = gate.standing()
        if camera.state.standing_id is None or not camera.settings.has_own_gate:
            return
        old, details = self._readings.get(camera.state.standing_id), self._readings.details(camera.state.standing_id)
        if not judgement.changes:
            self._episodes.close(camera.id, "plant", old.time)
        verdict = self._verdict(camera, old.time, judgement, gate)
        if (verdict.status, verdict.changes, verdict.cautions) != (
            old.verdict.status,
            old.verdict.changes,
            old.verdict.cautions,
        ):
            camera.state.standing_id = self._readings.add(
                camera.id,
                old.time,
                why,
                verdict,
                picture=details.picture,
                usual_id=old.usual_id,
                about=details.about or old.id,
            )
            if judgement.changes:
                self._episodes.follow(camera.id, "plant", judgement.changes, camera.state.standing_id, old.time)

    def _verdict(self, camera: Camera, time: datetime, judgement: Judgement, gate: HealthGate | None = None) -> Verdict:
        in_flower = gate is not None and gate.stage in ("flower", "late_flower") and not judgement.reason
        fields = {
            "status": judgement.status,
            "crop": camera.settings.crop,
            "reason": judgement.reason,
            "camera_fault": judgement.is_fault,
            "changes": judgement.changes,
            "region": None if judgement.cells is None else region_of(judgement.cells),
            "cautions": ["check_buds"] if in_flower else [],
            "camera": camera.name,
            "time": time,
            # Each level is scaled to between 0 and 1, so that 0.5 is the score that raises an alert.
            "gates": {kind: round(level / (1 + level), 2) for kind, level in judgement.levels.items() if level > 0.01},
        }
        return Verdict.parse(fields, self._history.catalogue)

    def _follow(
        self, camera: Camera, reading_id: int, time: datetime, judgement: Judgement, gate: HealthGate | None = None
    ) -> None:
        state, alerts = camera.state, []
        fault = self._episodes.find_open(camera.id, "fault")
        # Any new picture, even a dark one, shows that a camera is neither dead nor frozen.
        revived = fault and fault.problems[0] in ("no_picture", "frozen")
        if judgement.is_fault or not judgement.reason or revived:
            faults = [judgement.reason or ""] if judgement.is_fault else []
            alerts.append(self._episodes.follow(camera.id, "fault", faults, reading_id, time))
        if gate and not judgement.reason:
            state.standing_id = reading_id
            if judgement.status != "learning":
                state.reminded, strength = None, max(judgement.levels.values(), default=0)
                alerts.append(
                    self._episodes.follow(camera.id, "plant", gate.trends.changes, reading_id, time, strength)
                )
            else:
                self._episodes.close(camera.id, "plant", time)
                # After a harvest the tent is empty, so the grower is reminded once, and not every day.
                again = gate.stage != "harvested" and not state.is_snoozed(now().timestamp())
                if state.reminded is None or (again and state.hour - state.reminded >= REMINDER_HOURS):
                    state.reminded = state.hour
                    alerts.append("learning")
        self._alert(camera, reading_id, alerts)

    def _alert(self, camera: Camera, reading_id: int, kinds: Sequence[AlertKind | None]) -> None:
        # A replayed time-lapse's alerts are recorded, and sent to nobody.
        channels = [] if camera.settings.kind == "archive" else self._channels
        for kind in filter(None, kinds):
            self._history.alerts.record(kind, camera.id, reading_id, channels)
