"""Pictures whose label was agreed or confirmed, and what the untrusted shadow classifier made of each."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.readings import ReadingStore
from grow_narrator.verdicts.verdict import Verdict

Basis = Literal["agreed", "confirmed"]
"""Whether a walk-through and the classifier agreed on a label, or the grower vouched for it."""
Label = TypeVar("Label")


@dataclass(frozen=True)
class TrainingExample:
    reading_id: int
    crop: str
    label: str
    basis: Basis
    day: str
    from_camera: bool


@dataclass(frozen=True)
class LabelledShadowScores(Generic[Label]):
    """The untrusted classifier's scores for a picture, beside what the grower said of it."""

    crop: str
    scores: dict[str, float]
    label: Label


class ExampleStore:
    def __init__(self, database: Database, readings: ReadingStore) -> None:
        self._database = database
        self._readings = readings

    def put(self, reading_id: int, crop: str, label: str, basis: Basis) -> None:
        self._database.all("INSERT OR REPLACE INTO examples VALUES (?, ?, ?, ?)", reading_id, crop, label, basis)
        self._database.all("UPDATE readings SET labelled = 1 WHERE id = ?", reading_id)

    def is_confirmed(self, reading_id: int) -> bool:
        return bool(self._database.one("SELECT 1 FROM examples WHERE reading = ? AND basis = 'confirmed'", reading_id))

    def all(self) -> list[TrainingExample]:
        rows = self._database.all(
            "SELECT examples.*, camera, time FROM examples JOIN readings ON readings.id = reading"
        )
        return [
            TrainingExample(
                row["reading"], row["crop"], row["label"], row["basis"], row["time"][:10], bool(row["camera"])
            )
            for row in rows
        ]

    def shadow_scores_for_causes(self) -> list[LabelledShadowScores[str]]:
        """Each label is a cause that the grower confirmed."""
        rows = self._database.all(
            "SELECT verdict, shadow, label FROM examples JOIN readings ON readings.id = reading "
            "WHERE basis = 'confirmed' AND shadow NOT NULL"
        )
        return [_labelled(row, row["label"]) for row in rows]

    def shadow_scores_for_walk_throughs(self) -> list[LabelledShadowScores[Verdict]]:
        """Each label is the verdict of a walk-through that settled something."""
        rows = self._database.all(
            "SELECT walked.id, walked.verdict, photo.shadow "
            "FROM readings walked JOIN readings photo ON photo.id = walked.about "
            "WHERE walked.camera IS NULL AND walked.status != 'worth_your_eyes' AND photo.shadow NOT NULL"
        )
        return [_labelled(row, self._readings.get(row["id"]).verdict) for row in rows]

    def shadow_scores_for_frames(self) -> list[LabelledShadowScores[bool]]:
        """Each label says whether the grower called the frame well, by confirming a baseline or in a review."""
        rows = self._database.all(
            "SELECT verdict, shadow, episode, (SELECT answer FROM reviews WHERE reviews.episode = readings.episode "
            "ORDER BY id DESC) AS answer FROM readings WHERE labelled AND camera NOT NULL AND shadow NOT NULL "
            "AND id NOT IN (SELECT reading FROM examples)"
        )
        return [
            _labelled(row, row["answer"] != "problem")
            for row in rows
            if not row["episode"] or row["answer"] in ("fine", "problem")
        ]


def _labelled(row: sqlite3.Row, label: Label) -> LabelledShadowScores[Label]:
    return LabelledShadowScores(json.loads(row["verdict"]).get("crop", "unknown"), json.loads(row["shadow"]), label)
