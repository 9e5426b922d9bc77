"""The grower's answers on episodes, and the frames that those answers label."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel, Field

from grow_narrator.host.vectors import Floats
from grow_narrator.tent.machine.events import Memory
from grow_narrator.tent.records import Answer
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.readings import floats_from
from grow_narrator.verdicts.verdict import Change
from grow_narrator.vision.camera.adjustments import STORED_AS, FrameEvidence, LabelledFrames, Levels, ReviewAdjustments
from grow_narrator.vision.camera.gate import EVIDENCE_SIZE


class BeforeReview(BaseModel, serialize_by_alias=True, validate_by_name=True):
    """What undoing a review puts back."""

    adjustments: ReviewAdjustments = Field(alias=STORED_AS)
    trends: list[tuple[Levels, list[Change]]]
    """For the whole frame and then each plant, what was excused and what was open."""
    baseline: int | None
    """The id of the baseline's first frame. After a new baseline, the old one's adjustments are not put back."""
    memory: Memory | None = None
    """None if the answer left the camera as it was."""
    others: list[int] | None = None
    """The camera's other reviews at the time. `adjustments` is right only while those are still the others."""


@dataclass(frozen=True)
class Review:
    id: int
    episode_id: int
    before: BeforeReview


@dataclass(frozen=True)
class ReviewCandidate:
    episode_id: int
    is_open: bool
    is_answered: bool
    peak: float
    """The strongest change, as a multiple of the amount that raises an alert."""
    evidence: Floats


class ReviewStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def candidates(self, camera_id: int | None, limit: int) -> list[ReviewCandidate]:
        """The latest episodes that are about plants, on one camera or on all."""
        rows = self._database.all(
            "SELECT episodes.id, closed, peak, evidence, "
            "EXISTS (SELECT 1 FROM reviews WHERE episode = episodes.id) AS answered "
            "FROM episodes JOIN readings ON readings.id = peak_reading JOIN cameras ON cameras.id = episodes.camera "
            "WHERE kind = 'plant' AND NOT removed AND cameras.id = coalesce(?, cameras.id) "
            "ORDER BY episodes.id DESC LIMIT ?",
            camera_id,
            limit,
        )
        return [
            ReviewCandidate(row["id"], row["closed"] is None, bool(row["answered"]), row["peak"], _evidence(row))
            for row in rows
        ]

    def add(self, episode_id: int, answer: Answer, newest_reading_id: int, before: BeforeReview) -> int:
        """The answer labels the episode's frames up to `newest_reading_id`. The disk budget then spares them."""
        self._database.all("UPDATE readings SET labelled = 1 WHERE episode = ?", episode_id)
        return self._database.insert(
            "reviews", episode=episode_id, answer=answer, through=newest_reading_id, before=before.model_dump_json()
        )

    def set_before(self, review_id: int, before: BeforeReview) -> None:
        self._database.all("UPDATE reviews SET before = ? WHERE id = ?", before.model_dump_json(), review_id)

    def ids_of_camera(self, camera_id: int) -> list[int]:
        sql = "SELECT reviews.id FROM reviews JOIN episodes ON episodes.id = episode WHERE camera = ? ORDER BY 1"
        return [row[0] for row in self._database.all(sql, camera_id)]

    def latest(self, episode_id: int | None = None) -> Review | None:
        """The most recent review of this episode, or of any, ignoring those of removed cameras."""
        row = self._database.one(
            "SELECT reviews.* FROM reviews JOIN episodes ON episodes.id = episode "
            "JOIN cameras ON cameras.id = camera WHERE NOT removed AND episode = coalesce(?, episode) "
            "ORDER BY reviews.id DESC LIMIT 1",
            episode_id,
        )
        return Review(row["id"], row["episode"], BeforeReview.model_validate_json(row["before"])) if row else None

    def delete(self, review: Review) -> None:
        self._database.all("DELETE FROM reviews WHERE id = ?", review.id)

    def labelled_episodes(self, camera_id: int, first_reading_id: int, most_frames: int) -> dict[int, LabelledFrames]:
        """The frames of each episode whose latest answer is "fine" or "problem". A long episode is thinned out."""
        answers = self._database.all(
            "SELECT episode, answer, through, max(reviews.id) FROM reviews JOIN episodes ON episodes.id = episode "
            "WHERE camera = ? AND peak_reading >= ? GROUP BY episode",
            camera_id,
            first_reading_id,
        )
        sql = "SELECT levels, evidence FROM readings WHERE episode = ? AND id <= ? AND evidence NOT NULL ORDER BY id"
        labelled = {}
        for row in answers:
            frames = self._database.all(sql, row["episode"], row["through"])
            if frames and row["answer"] != "unsure":
                thinned = frames[:: 1 + len(frames) // most_frames]
                labelled[row["episode"]] = LabelledFrames(row["answer"] == "problem", _frames(thinned))
        return labelled

    def calm_frames(self, camera_id: int, first_reading_id: int, limit: int) -> LabelledFrames:
        """The latest frames that showed no change."""
        rows = self._database.all(
            "SELECT levels, evidence FROM readings WHERE camera = ? AND status = 'healthy' AND id >= ? "
            "AND evidence NOT NULL ORDER BY id DESC LIMIT ?",
            camera_id,
            first_reading_id,
            limit,
        )
        return LabelledFrames(False, _frames(rows[::-1]))


def _evidence(row: sqlite3.Row) -> Floats:
    """The row's evidence vector, or zeros if it has none, as for a posted verdict."""
    return floats_from(row["evidence"]) if row["evidence"] else np.zeros(EVIDENCE_SIZE, np.float32)


def _frames(rows: Sequence[sqlite3.Row]) -> list[FrameEvidence]:
    return [FrameEvidence(json.loads(row["levels"] or "{}"), _evidence(row)) for row in rows]
