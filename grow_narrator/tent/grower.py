"""What the grower tells a camera: that its plants look well, or what was done to them. Either can be undone."""

from typing import Literal

from grow_narrator.host.errors import InputError
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.machine.events import GateChanged, Memory, Undone
from grow_narrator.tent.machine.faults import LONGEST_NIGHT_HOURS
from grow_narrator.tent.machine.state import CameraState, Standing
from grow_narrator.tent.machine.step import step
from grow_narrator.tent.recorder import Recorder
from grow_narrator.tent.records import now
from grow_narrator.tent.store.history import History
from grow_narrator.tent.store.notes import BeforeNote
from grow_narrator.vision.camera.gate import HealthGate, Note

UNDO_HOURS = 48
"""After this long, the gate as it was before a note is too far out of date to put back."""
_LAMP_AFTER: dict[Note, Literal["will_change", "flips"]] = {
    "flip": "flips",
    "harvest": "will_change",
    "new_grow": "will_change",
}


def has_baseline(camera: Camera, gate: HealthGate) -> bool | None:
    """None for a camera whose verdicts are posted."""
    return bool(gate.baseline) if camera.settings.has_own_gate else None


def undoable_note(history: History, camera: Camera) -> str | None:
    return history.notes.undoable(camera.id, camera.state.clock.hour - UNDO_HOURS)


class GrowerActs:
    """An open episode outlasts each of these, unless `closes_episode` says that the grower has looked into it."""

    def __init__(self, history: History, recorder: Recorder) -> None:
        self._history = history
        self._gates = history.gates
        self._recorder = recorder

    def confirm(self, camera_id: int, *, closes_episode: bool = False) -> None:
        with self._history.editing_camera(camera_id) as camera:
            before, gate = self._gates.load(camera_id), self._gates.load(camera_id)
            if not camera.settings.has_own_gate and closes_episode:
                self._act(camera, "confirmed", before, gate, GateChanged((), None, answers_the_episode=True))
                return
            if not camera.settings.has_own_gate:
                raise InputError(
                    f"{camera.name}'s verdicts are posted, so it has no baseline", "Review its alerts instead."
                )
            if not gate.seen:
                raise InputError(f"{camera.name} has no readable frame to confirm", "Wait for one with the lights on.")
            gate.confirm(camera.state.clock.hour)
            self._gates.label_baseline(gate)
            latest = self._history.readings.get(gate.seen[-1].id)
            frame = Standing(id=latest.id, taken=latest.time.timestamp(), status=latest.verdict.status)
            self._act(camera, "confirmed", before, gate, GateChanged((), True, closes_episode, confirms=frame))

    def note(self, camera_id: int, note: Note, *, closes_episode: bool = False) -> None:
        with self._history.editing_camera(camera_id) as camera:
            before, gate, clock = self._gates.load(camera_id), self._gates.load(camera_id), camera.state.clock
            since_last_frame = now().timestamp() - (clock.last_taken or 0) if camera.settings.kind != "archive" else 0
            gate.note(note, clock.hour + min(max(since_last_frame / 3600, 0), LONGEST_NIGHT_HOURS))
            lamp: Literal["as_before", "will_change", "flips"] = _LAMP_AFTER.get(note, "as_before")
            event = GateChanged(gate.changes, has_baseline(camera, gate), closes_episode, lamp=lamp)
            self._act(camera, note, before, gate, event)

    def undo_note(self, camera_id: int, named: str | None = None) -> str:
        """Take back the camera's latest note or confirmation, unless that is not the one named, and return its name."""
        with self._history.editing_camera(camera_id) as camera:
            if not (undoable_note(self._history, camera) and (before := self._history.notes.take_undoable(camera_id))):
                raise InputError(
                    f"{camera.name} has no note to undo",
                    "Only its latest can be, for two days, and until a review teaches it something.",
                )
            if named and named != before.note:
                raise InputError(f"{camera.name}'s latest note is {before.note!r}", "Only the latest can be undone.")
            self._history.readings.unlabel([one.id for one in self._gates.load(camera_id).baseline])
            self._gates.label_baseline(before.gate)
            self.undo(camera, before.gate, before.memory, before.episode_id, f"{before.note} undone")
        return before.note

    def forget(self, camera: Camera) -> None:
        """Leave a camera that is being removed with its history alone, since its name may be used for another."""
        camera.state = CameraState()
        self._history.notes.take_undoable(camera.id)
        self._gates.save(camera.id, HealthGate())
        self._history.episodes.follow(camera.id, "plant", (), now())
        self._history.episodes.follow(camera.id, "fault", (), now())

    def change_gate(self, camera: Camera, gate: HealthGate, event: GateChanged, why: str) -> Memory:
        """Save a gate that the grower has changed, and return what it takes to undo that."""
        before = camera.state
        self._restate(camera, gate, event, why)
        return Memory.of(before, camera.state)

    def undo(self, camera: Camera, gate: HealthGate, memory: Memory, episode_id: int | None, why: str) -> None:
        """`gate` is the gate as it should be again, and `episode_id` the episode that may have been closed."""
        event = Undone(memory, gate.changes, has_baseline(camera, gate))
        if episode_id and not camera.state.plants.changes and step(camera.state, event).state.plants.changes:
            self._history.episodes.reopen(episode_id)
        self._restate(camera, gate, event, why)

    def _act(self, camera: Camera, note: str, before: HealthGate, gate: HealthGate, event: GateChanged) -> None:
        episode_id, notes = self._history.episodes.open_id(camera.id, "plant"), self._history.notes
        kept = BeforeNote(note=note, hour=camera.state.clock.hour, gate=before, episode_id=episode_id)
        # It is kept before the gate is saved too, since saving deletes every look that nothing refers to.
        notes.keep_undoable(camera.id, kept)
        memory = self.change_gate(camera, gate, event, note)
        notes.keep_undoable(camera.id, kept.model_copy(update={"memory": memory}))

    def _restate(self, camera: Camera, gate: HealthGate, event: GateChanged | Undone, why: str) -> None:
        self._gates.save(camera.id, gate)
        self._history.notes.add(camera.id, why)
        outcome, readings = step(camera.state, event), self._history.readings
        if not (standing := outcome.state.plants.standing):
            camera.state = outcome.state
            return
        old = readings.get(standing.id)
        new = outcome.says and self._recorder.verdict(camera, old.time, outcome.says, gate.stage, gate.standing())
        if new and any(getattr(new, name) != getattr(old.verdict, name) for name in ("status", "changes", "cautions")):
            details = readings.details(old.id)
            restated = readings.add(
                camera.id,
                old.time,
                why,
                new,
                picture=details.picture,
                usual_id=old.usual_id,
                about=details.about or old.id,
            )
            standing = outcome.state.plants.standing = standing.model_copy(update={"id": restated})
        self._recorder.apply(camera, outcome, standing.id, old.time)
