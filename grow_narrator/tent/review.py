"""The grower's answers on episodes: the queue, what each answer teaches its camera, and undo."""

from collections.abc import Sequence

import numpy as np

from grow_narrator.host.errors import InputError
from grow_narrator.host.vectors import Floats, unit
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.grower import GrowerActs, has_baseline
from grow_narrator.tent.machine.events import GateChanged, Memory
from grow_narrator.tent.records import Answer, Episode, ReviewOutcome
from grow_narrator.tent.store.history import History
from grow_narrator.tent.store.reviews import BeforeReview, Review, ReviewCandidate
from grow_narrator.vision.camera.adjustments import LabelledFrames, ReviewAdjustments, highest, learn
from grow_narrator.vision.camera.gate import EVIDENCE_SIZE, HealthGate

MAX_QUEUE_CANDIDATES = 500
"""How many of the latest episodes are ranked for the queue."""
CALM_FRAMES = 300
"""How many of the latest healthy frames are used, beside the answers, to adjust a gate."""
FRAMES_OF_AN_EPISODE = 600
"""The most frames of one episode that are used. A longer episode is thinned out."""
NEIGHBOURS = 10
"""How many of an item's nearest neighbours measure how typical it is."""


class Reviews:
    def __init__(self, history: History, grower: GrowerActs) -> None:
        self._history = history
        self._episodes = history.episodes
        self._store = history.reviews
        self._grower = grower

    def queue(self, camera_id: int | None = None, limit: int = 20) -> list[Episode]:
        """Unanswered episodes, most informative first. Open ones go ahead, since they need the grower now."""
        candidates = self._store.candidates(camera_id, MAX_QUEUE_CANDIDATES)
        waiting = [one for one in candidates if not one.is_answered]
        answered = [one for one in candidates if one.is_answered]
        # An episode that barely passed the threshold is the one that the gate is least sure of.
        uncertainty = np.array([1 / max(one.peak, 1) for one in waiting], np.float32)
        order = by_uncertainty_and_variety(uncertainty, _evidence_of(waiting), _evidence_of(answered), len(waiting))
        order.sort(key=lambda index: not waiting[index].is_open)
        return [self._episodes.get(waiting[index].episode_id) for index in order[:limit]]

    def answer(self, episode_id: int, answer: Answer) -> ReviewOutcome:
        with self._history.transaction():
            # "Fine" may have closed the episode, so any other answer first takes that back.
            while answer != "fine" and self._episodes.get(episode_id).answer == "fine":
                self.undo(episode_id)
            return self._give(episode_id, answer)

    def _give(self, episode_id: int, answer: Answer) -> ReviewOutcome:
        with self._history.editing_camera(self._episodes.get(episode_id).camera_id) as camera:
            episode = self._episodes.get(episode_id)
            if episode.kind == "fault":
                raise InputError(f"Episode {episode_id} is a camera fault", "Only a change in the plants is reviewed.")
            gate, is_open = self._history.gates.load(camera.id), not episode.closed
            before = BeforeReview(
                adjustments=gate.adjustments,
                trends=[(dict(trends.excused), list(trends.changes)) for trends in gate.all_trends],
                baseline=_baseline_id(gate),
                others=self._store.ids_of_camera(camera.id),
            )
            review_id = self._store.add(episode_id, answer, self._history.readings.next_id() - 1, before)
            self._history.events.announce("review", camera.id)
            ends_it = answer == "fine" and is_open
            updated, message = self._teach(camera, gate, episode_id, excuses=ends_it)
            if updated or (ends_it and (camera.state.plants.held or not camera.settings.has_own_gate)):
                self._history.notes.take_undoable(camera.id)
                event = GateChanged(gate.changes, has_baseline(camera, gate), answers_the_episode=ends_it)
                before.memory = self._grower.change_gate(camera, gate, event, "reviewed")
                self._store.set_before(review_id, before)
            return ReviewOutcome(episode=self._episodes.get(episode_id), gate_updated=updated, message=message)

    def undo(self, episode_id: int | None = None) -> Episode:
        """Take back the latest answer on this episode, or else the latest of all, and what it taught."""
        with self._history.transaction():
            if not (review := self._store.latest(episode_id)):
                where = f" on episode {episode_id}" if episode_id else ""
                raise InputError(f"There is no answer to undo{where}", "Review an episode first.")
            episode = self._episodes.get(review.episode_id)
            self._store.delete(review)
            self._history.events.announce("review", episode.camera_id)
            with self._history.editing_camera(episode.camera_id) as camera:
                gate = self._history.gates.load(camera.id)
                self._history.readings.unlabel(self._episodes.reading_ids(episode.id))
                self._history.gates.label_baseline(gate)
                if gate.baseline and _baseline_id(gate) == review.before.baseline:
                    self._unteach(camera, gate, review)
                elif (memory := review.before.memory) and memory.ended:
                    # No baseline here shows the change, so the episode comes back for the grower to end.
                    memory.plants.held = memory.ended if camera.settings.has_own_gate else []
                    self._history.notes.take_undoable(camera.id)
                    self._grower.undo(camera, gate, memory, episode.id, "review undone")
            return self._episodes.get(episode.id)

    def _teach(self, camera: Camera, gate: HealthGate, episode_id: int, *, excuses: bool) -> tuple[bool, str]:
        """Fit the gate to every answer since the camera last moved. Returns whether it changed, and a message."""
        labelled, calm = self._labels(camera, gate)
        if episode_id not in labelled or not gate.baseline:
            return False, "Saved."
        allowances = [trends.excuse_all() if excuses else {} for trends in gate.all_trends]
        excused = highest(allowances)
        adjustments = learn(gate.adjustments, list(labelled.values()), calm, excused)
        if adjustments is None:
            return False, "Saved. The camera's gate is unchanged, since it would have done worse on held-out frames."
        if adjustments == gate.adjustments and not excused:
            return False, "Saved."
        gate.adjustments = adjustments
        for trends, allowance in zip(gate.all_trends, allowances, strict=True):
            trends.excused = trends.excused | allowance
        gate.settle()
        return True, "Saved, and this camera's gate has learned from it."

    def _unteach(self, camera: Camera, gate: HealthGate, review: Review) -> None:
        before, taught, others = review.before, gate.adjustments, self._store.ids_of_camera(camera.id)
        if others == (before.others or [one for one in others if one < review.id]):
            gate.adjustments = before.adjustments
        else:
            # Other answers have been given or taken back since, so the gate is fitted afresh to those that remain.
            labelled, calm = self._labels(camera, gate)
            gate.adjustments = learn(ReviewAdjustments(), list(labelled.values()), calm, {}) or ReviewAdjustments()
        if not before.memory and gate.adjustments == taught:
            return
        memory = before.memory or Memory.of(camera.state, camera.state)
        for trends, (excused, was_open) in zip(gate.all_trends, before.trends, strict=False):
            trends.excused = excused | {kind: amount for kind, amount in trends.excused.items() if kind not in was_open}
            trends.settle(gate.adjustments, reopening=was_open if before.memory else ())
        self._history.notes.take_undoable(camera.id)
        self._grower.undo(camera, gate, memory, review.episode_id, "review undone")

    def _labels(self, camera: Camera, gate: HealthGate) -> tuple[dict[int, LabelledFrames], LabelledFrames]:
        """The answered episodes and the calm frames since the camera last moved."""
        view_from = gate.view_from or 0
        labelled = self._store.labelled_episodes(camera.id, view_from, FRAMES_OF_AN_EPISODE)
        return labelled, self._store.calm_frames(camera.id, view_from, CALM_FRAMES)


def _baseline_id(gate: HealthGate) -> int | None:
    return gate.baseline[0].id if gate.baseline else None


def _evidence_of(candidates: Sequence[ReviewCandidate]) -> Floats:
    return np.array([one.evidence for one in candidates], np.float32).reshape(-1, EVIDENCE_SIZE)


def by_uncertainty_and_variety(uncertainty: Floats, items: Floats, labelled: Floats, count: int) -> list[int]:
    """Order items by how much a label would teach: the uncertain ones first, and each unlike those already chosen.

    Each row of `items` and `labelled` describes one item. Returns row numbers of `items`.
    """
    if not len(items):
        return []
    items = unit(items)
    if len(items) > NEIGHBOURS:
        # The most uncertain and unlike items are often mere oddities, whose labels say little about the rest.
        typical = np.sort(items @ items.T, axis=1)[:, -NEIGHBOURS - 1 : -1].mean(axis=1)
        uncertainty = uncertainty * typical.clip(0.1) ** 2
    unlike = 1 - (items @ unit(labelled).T).max(axis=1) if len(labelled) else np.ones(len(items))
    order: list[int] = []
    for _ in range(min(count, len(items))):
        worth = uncertainty * np.sqrt(unlike.clip(1e-6))
        worth[order] = -1
        order.append(int(worth.argmax()))
        unlike = np.minimum(unlike, 1 - items @ items[order[-1]])
    return order
