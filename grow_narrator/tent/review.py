"""The grower's answers on episodes: the queue, what each answer teaches its camera, and undo."""

from collections.abc import Sequence

import numpy as np

from grow_narrator.host.errors import InputError
from grow_narrator.host.vectors import Floats, unit
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.monitor import Monitor
from grow_narrator.tent.records import Answer, Episode, ReviewOutcome
from grow_narrator.tent.store.history import History
from grow_narrator.tent.store.reviews import BeforeReview, ReviewCandidate
from grow_narrator.vision.camera.adjustments import Levels, learn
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
    def __init__(self, history: History, monitor: Monitor) -> None:
        self._history = history
        self._episodes = history.episodes
        self._store = history.reviews
        self._monitor = monitor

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
        with self._history.editing_camera(self._episodes.get(episode_id).camera_id) as camera:
            episode = self._episodes.get(episode_id)
            if episode.kind == "fault":
                raise InputError(f"Episode {episode_id} is a camera fault", "Only a change in the plants is reviewed.")
            gate = self._history.gates.load(camera.id)
            before = BeforeReview(
                adjustments=gate.adjustments,
                excused=gate.trends.excused,
                was_open=not episode.closed,
                baseline=_baseline_id(gate),
            )
            self._store.add(episode_id, answer, self._history.readings.next_id() - 1, before)
            self._history.events.announce("review", camera.id)
            excused = gate.trends.excuse_all() if answer == "fine" and before.was_open else {}
            updated, message = self._teach(camera, gate, episode_id, excused)
            return ReviewOutcome(episode=self._episodes.get(episode_id), gate_updated=updated, message=message)

    def undo(self) -> Episode:
        """Take back the latest answer, and what it taught."""
        with self._history.transaction():
            if not (review := self._store.latest()):
                raise InputError("There is no answer to undo", "Review an episode first.")
            episode, before = self._episodes.get(review.episode_id), review.before
            self._store.delete(review)
            self._history.events.announce("review", episode.camera_id)
            with self._history.editing_camera(episode.camera_id) as camera:
                gate = self._history.gates.load(camera.id)
                if gate.baseline and _baseline_id(gate) == before.baseline:
                    gate.adjustments, gate.trends.excused = before.adjustments, before.excused
                    gate.trends.settle(gate.adjustments, reopening=before.was_open)
                    if before.was_open and gate.trends.changes and not self._episodes.find_open(camera.id, "plant"):
                        self._episodes.reopen(episode.id)
                    self._monitor.restate(camera, gate, "review undone")
            return self._episodes.get(episode.id)

    def _teach(self, camera: Camera, gate: HealthGate, episode_id: int, excused: Levels) -> tuple[bool, str]:
        """Fit the gate to every answer since the camera last moved. Returns whether it changed, and a message."""
        view_from = gate.view_from or 0
        labelled = self._store.labelled_episodes(camera.id, view_from, FRAMES_OF_AN_EPISODE)
        if episode_id not in labelled or not gate.baseline:
            return False, "Saved."
        calm = self._store.calm_frames(camera.id, view_from, CALM_FRAMES)
        adjustments = learn(gate.adjustments, list(labelled.values()), calm, excused)
        if adjustments is None:
            return False, "Saved. The camera's gate is unchanged, since it would have done worse on held-out frames."
        if adjustments == gate.adjustments and not excused:
            return False, "Saved."
        gate.adjustments = adjustments
        gate.trends.excused = gate.trends.excused | excused
        gate.trends.settle(adjustments)
        self._monitor.restate(camera, gate, "reviewed")
        return True, "Saved, and this camera's gate has learned from it."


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
