"""What reaches a camera from outside: a frame, a failure to get one, silence, or a verdict from elsewhere."""

from datetime import datetime

from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.machine.clock import Arrival
from grow_narrator.tent.machine.events import Finding, FrameSeen, GrabFailed, Sight, TimePassed, VerdictPosted
from grow_narrator.tent.machine.step import moment_of, step
from grow_narrator.tent.recorder import Recorder
from grow_narrator.tent.records import now
from grow_narrator.tent.sources.frames import Frame, Measured
from grow_narrator.tent.status import longest_silence
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import Verdict
from grow_narrator.vision.camera.bumps import lined_up
from grow_narrator.vision.camera.gate import HealthGate
from grow_narrator.vision.camera.judgement import Judgement
from grow_narrator.vision.camera.look import Look
from grow_narrator.vision.camera.screening import NEVER_ACCEPTED
from grow_narrator.vision.camera.sightings import Sighting

POSTED_SILENCE_HOURS = 50
"""Another classifier may well post only once a day, so it has to miss two days before that is a fault."""


class Monitor:
    def __init__(self, history: History, recorder: Recorder) -> None:
        self._history = history
        self._readings = history.readings
        self._gates = history.gates
        self._recorder = recorder

    def record_frame(self, camera_id: int, frame: Frame, measured: Measured) -> int:
        with self._history.editing_camera(camera_id) as camera:
            if known := self._readings.with_identity(frame.identity(camera_id)):
                return known.id
            reading_id, look = self._readings.next_id(), measured.look
            gate, judged, flaw, looks = None, None, None, self._gates.reader()
            if isinstance(look, Look):
                gate = self._gates.load(camera_id)
                flaw = gate.flaw_in(look, looks)
                look = flaw if flaw in NEVER_ACCEPTED else look
            sight = Sight(
                Arrival(frame.time.timestamp(), frame.arrived),
                None if isinstance(look, Look) else look,
                measured.fingerprint,
                measured.colour,
            )
            moment, event = moment_of(camera.state, sight), FrameSeen(reading_id, sight)
            if gate and isinstance(look, Look) and not moment.is_frozen:
                sighting = Sighting(id=reading_id, hour=moment.hour, lights_on=moment.lights_on, size=measured.size)
                judged = gate.judge(sighting, look, looks, flaw=flaw)
                event = _judged_frame(camera, event, gate, judged)
            outcome = step(camera.state, event)
            time = _stated_unless_replaced(frame.time, moment.time)
            says = outcome.says or Finding("unreadable")
            verdict = self._recorder.verdict(camera, time, says, gate.stage if gate else None, judged)
            self._readings.add(
                camera_id,
                time,
                frame.source,
                verdict.model_copy(update={"runtime": measured.runtime}),
                identity=frame.identity(camera_id),
                picture=self._history.frames.save(reading_id, measured.jpeg) if measured.jpeg else None,
                heat_map=judged.heat_map if judged else None,
                shadow=measured.shadow,
                usual_id=judged.usual_id if judged else None,
                levels=judged.levels if judged else None,
                evidence=judged.evidence if judged and moment.is_current else None,
            )
            # A frame that is out of order is judged, and teaches the gate nothing.
            if gate and judged and isinstance(look, Look) and moment.is_current:
                self._keep_gate(camera_id, gate, reading_id, look, judged, moment.hour)
            strength = max(judged.levels.values(), default=0) if judged and moment.is_current else 0
            self._recorder.apply(camera, outcome, reading_id, time, strength)
            if measured.jpeg:
                self._history.frames.trim()
        return reading_id

    def record_failure(self, camera_id: int, cause: str) -> int | None:
        """Count a failure to get a frame. If that opens a camera fault, return the id of the reading that says so."""
        return self._record_absence(camera_id, GrabFailed(), cause)

    def record_silence(self, camera: Camera) -> int | None:
        """Open a fault if a camera that is never asked has sent nothing for too long, and return its reading's id."""
        patience = longest_silence(camera.settings)
        if not camera.settings.has_own_gate:
            patience = max(patience, POSTED_SILENCE_HOURS * 3600)
        event = TimePassed(now().timestamp(), patience)
        is_news = step(camera.state, event).state != camera.state
        return self._record_absence(camera.id, event, "Nothing new has arrived") if is_news else None

    def record_verdict(self, camera_id: int, verdict: Verdict, source: str, identity: str | None) -> int:
        """Store another classifier's verdict."""
        with self._history.editing_camera(camera_id) as camera:
            arrived = now()
            stated = verdict.time or arrived
            named = verdict.candidates(self._history.catalogue) or verdict.changes
            finding = Finding(verdict.status, named, verdict.reason, verdict.camera_fault)
            arrival = Arrival(stated.timestamp(), arrived.timestamp())
            outcome = step(camera.state, VerdictPosted(self._readings.next_id(), arrival, finding))
            time = _stated_unless_replaced(stated, outcome.time or arrival.stated)
            reading_id = self._readings.add(camera_id, time, source, verdict, identity=identity)
            self._recorder.apply(camera, outcome, reading_id, time)
        return reading_id

    def _keep_gate(
        self, camera_id: int, gate: HealthGate, reading_id: int, look: Look, judged: Judgement, hour: float
    ) -> None:
        if bump := judged.bump:
            self._gates.change_looks(camera_id, lambda old: lined_up(old, bump, look))
            # The plants' parts in the gate from before a note no longer fit the view.
            self._history.notes.take_undoable(camera_id)
        self._gates.add_look(camera_id, reading_id, look)
        self._gates.save(camera_id, gate)
        if hour < gate.baseline_fills_until:
            self._gates.label_baseline(gate)

    def _record_absence(self, camera_id: int, event: GrabFailed | TimePassed, cause: str) -> int | None:
        with self._history.editing_camera(camera_id) as camera:
            outcome, time = step(camera.state, event), now()
            if not outcome.says:
                camera.state = outcome.state
                return None
            reading_id = self._readings.add(camera_id, time, cause, self._recorder.verdict(camera, time, outcome.says))
            self._recorder.apply(camera, outcome, reading_id, time)
        return reading_id


def _judged_frame(camera: Camera, seen: FrameSeen, gate: HealthGate, judged: Judgement) -> FrameSeen:
    # After a harvest the tent is empty, so the grower is reminded once, and not every day.
    reminds_daily = gate.stage != "harvested" and not camera.state.is_snoozed(now().timestamp())
    finding = Finding(judged.status, judged.changes, judged.reason, judged.is_fault)
    return FrameSeen(seen.id, seen.sight, finding, gate.changes, reminds_daily)


def _stated_unless_replaced(stated: datetime, placed: float) -> datetime:
    """The stated time is kept as it was written, with its own zone or none."""
    return stated if stated.timestamp() == placed else datetime.fromtimestamp(placed).astimezone()
