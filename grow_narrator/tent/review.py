"""The grower's answers on episodes: the queue, what each answer teaches its camera, and undo."""

import json
import sqlite3
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from grow_narrator.host.errors import InputError
from grow_narrator.host.vectors import Floats
from grow_narrator.tent.monitor import Monitor
from grow_narrator.tent.queue_order import by_uncertainty_and_variety
from grow_narrator.tent.records import Answer, Episode, ReviewOutcome
from grow_narrator.tent.store.readings import History
from grow_narrator.vision.camera.calibration import Example, Lessons, Levels, Marked, learn
from grow_narrator.vision.camera.gate import EVIDENCE_SIZE, HealthGate

CONSIDERED = 500
CALM_FRAMES = 300
FRAMES_OF_AN_EPISODE = 600


class _Before(BaseModel):
    lessons: Lessons
    excused: Levels
    was_open: bool
    baseline: int | None
    """Its first frame. After a new baseline, the old one's lessons are not put back."""


class Reviews:
    def __init__(self, history: History, monitor: Monitor) -> None:
        self._database = history.database
        self._history = history
        self._monitor = monitor

    def queue(self, camera_id: int | None = None, limit: int = 20) -> list[Episode]:
        """Open episodes come first, since they need the grower now."""
        rows = self._database.all(
            "SELECT episodes.id, closed, peak, evidence, "
            "EXISTS (SELECT 1 FROM reviews WHERE episode = episodes.id) AS done "
            "FROM episodes JOIN readings ON readings.id = peak_reading JOIN cameras ON cameras.id = episodes.camera "
            "WHERE kind = 'plant' AND NOT removed AND cameras.id = coalesce(?, cameras.id) "
            "ORDER BY episodes.id DESC LIMIT ?",
            camera_id,
            CONSIDERED,
        )
        waiting = [row for row in rows if not row["done"]]
        # An episode that barely passed the threshold is the one that the gate is least sure of.
        uncertainty = np.array([1 / max(row["peak"], 1) for row in waiting], np.float32)
        labelled = _evidence_of([row for row in rows if row["done"]])
        order = by_uncertainty_and_variety(uncertainty, _evidence_of(waiting), labelled, len(waiting))
        order.sort(key=lambda index: waiting[index]["closed"] is not None)
        return [self._monitor.episodes.get(waiting[index]["id"]) for index in order[:limit]]

    def answer(self, episode_id: int, answer: Answer) -> ReviewOutcome:
        with self._monitor.changing(self._monitor.episodes.get(episode_id).camera_id) as camera:
            episode = self._monitor.episodes.get(episode_id)
            if episode.kind == "fault":
                raise InputError(f"Episode {episode_id} is a camera fault", "Only a change in the plants is reviewed.")
            gate = self._monitor.gates.load(camera.id)
            before = _Before(
                lessons=gate.lessons, excused=gate.trends.excused, was_open=not episode.closed, baseline=_first(gate)
            )
            through = self._history.next_id() - 1
            self._database.insert(
                "reviews", episode=episode_id, answer=answer, through=through, before=before.model_dump_json()
            )
            self._database.all("UPDATE readings SET labelled = 1 WHERE episode = ?", episode_id)
            self._history.events.announce("review", camera.id)

            excused = gate.trends.excuse_all() if answer == "fine" and before.was_open else {}
            marked = self._marked(camera.id, gate)
            can_teach = episode_id in marked and gate.baseline
            lessons = (
                learn(gate.lessons, list(marked.values()), self._calm(camera.id, gate), excused) if can_teach else None
            )
            updated = lessons is not None and (lessons != gate.lessons or bool(excused))
            if lessons and updated:
                gate.lessons = lessons
                gate.trends.excused = gate.trends.excused | excused
                gate.trends.settle(lessons)
                self._monitor.restate(camera, gate, "reviewed")
            if can_teach and lessons is None:
                message = "Saved. The camera's gate is unchanged, since it would have done worse on held-out frames."
            else:
                message = "Saved, and this camera's gate has learned from it." if updated else "Saved."
            return ReviewOutcome(episode=self._monitor.episodes.get(episode_id), gate_updated=updated, message=message)

    def undo(self) -> Episode:
        """Take back the latest answer, and what it taught."""
        with self._database.transaction():
            review = self._database.one(
                "SELECT reviews.* FROM reviews JOIN episodes ON episodes.id = episode "
                "JOIN cameras ON cameras.id = camera WHERE NOT removed ORDER BY reviews.id DESC LIMIT 1"
            )
            if not review:
                raise InputError("There is no answer to undo", "Review an episode first.")
            episode, before = (
                self._monitor.episodes.get(review["episode"]),
                _Before.model_validate_json(review["before"]),
            )
            self._database.all("DELETE FROM reviews WHERE id = ?", review["id"])
            self._history.events.announce("review", episode.camera_id)
            with self._monitor.changing(episode.camera_id) as camera:
                gate = self._monitor.gates.load(camera.id)
                if gate.baseline and _first(gate) == before.baseline:
                    gate.lessons, gate.trends.excused = before.lessons, before.excused
                    gate.trends.settle(gate.lessons, reopening=before.was_open)
                    if (
                        before.was_open
                        and gate.trends.changes
                        and not self._monitor.episodes.open_one(camera.id, "plant")
                    ):
                        self._database.all("UPDATE episodes SET closed = NULL WHERE id = ?", episode.id)
                    self._monitor.restate(camera, gate, "review undone")
            return self._monitor.episodes.get(episode.id)

    def _marked(self, camera_id: int, gate: HealthGate) -> dict[int, Marked]:
        """This camera's episodes since it last moved, each by its latest answer."""
        answers = self._database.all(
            "SELECT episode, answer, through, max(reviews.id) FROM reviews JOIN episodes ON episodes.id = episode "
            "WHERE camera = ? AND peak_reading >= ? GROUP BY episode",
            camera_id,
            gate.view_from or 0,
        )
        sql = "SELECT levels, evidence FROM readings WHERE episode = ? AND id <= ? AND evidence NOT NULL ORDER BY id"
        marked = {}
        for row in answers:
            frames = self._database.all(sql, row["episode"], row["through"])
            if frames and row["answer"] != "unsure":
                thinned = frames[:: 1 + len(frames) // FRAMES_OF_AN_EPISODE]
                marked[row["episode"]] = Marked(row["answer"] == "problem", _examples(thinned))
        return marked

    def _calm(self, camera_id: int, gate: HealthGate) -> Marked:
        rows = self._database.all(
            "SELECT levels, evidence FROM readings WHERE camera = ? AND status = 'healthy' AND id >= ? "
            "AND evidence NOT NULL ORDER BY id DESC LIMIT ?",
            camera_id,
            gate.view_from or 0,
            CALM_FRAMES,
        )
        return Marked(False, _examples(rows[::-1]))


def _first(gate: HealthGate) -> int | None:
    return gate.baseline[0].id if gate.baseline else None


def _evidence_of(rows: Sequence[sqlite3.Row]) -> Floats:
    blank = bytes(2 * EVIDENCE_SIZE)
    numbers = np.frombuffer(b"".join(row["evidence"] or blank for row in rows), "<f2")
    return numbers.reshape(-1, EVIDENCE_SIZE).astype(np.float32)


def _examples(rows: Sequence[sqlite3.Row]) -> list[Example]:
    return [Example(json.loads(row["levels"] or "{}"), one) for row, one in zip(rows, _evidence_of(rows), strict=True)]
