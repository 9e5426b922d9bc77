"""Each camera's health gate, and the looks (the measurements of single frames) that it refers to."""

import json
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from grow_narrator.tent.store.database import Database
from grow_narrator.vision.camera.detail import Detail
from grow_narrator.vision.camera.gate import HealthGate, Looks, Stage
from grow_narrator.vision.camera.look import Look


class GateSummary(NamedTuple):
    stage: Stage
    has_baseline: bool


class GateStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def load(self, camera_id: int) -> HealthGate:
        return HealthGate.model_validate_json(self._database.one("SELECT gate FROM cameras WHERE id = ?", camera_id)[0])

    def summary(self, camera_id: int) -> GateSummary:
        """The gate's stage and whether it has a baseline. This is much quicker than loading the whole gate."""
        sql = "SELECT json_extract(gate, '$.stage'), json_array_length(gate, '$.baseline') FROM cameras WHERE id = ?"
        stage, baseline_frames = self._database.one(sql, camera_id)
        return GateSummary(stage or "vegetative", bool(baseline_frames))

    def save(self, camera_id: int, gate: HealthGate) -> None:
        self._database.all("UPDATE cameras SET gate = ? WHERE id = ?", gate.model_dump_json(), camera_id)
        unused = (
            "DELETE FROM looks WHERE camera = ? AND reading NOT IN (SELECT value FROM json_each(?)) "
            "AND reading NOT IN (SELECT value FROM last_notes, json_each(last_notes.looks) WHERE camera = ?)"
        )
        self._database.all(unused, camera_id, json.dumps(list(gate.remembered())), camera_id)

    def add_look(self, camera_id: int, reading_id: int, look: Look) -> None:
        detail = look.detail.to_bytes() if look.detail else b""
        self._database.insert("looks", reading=reading_id, camera=camera_id, look=look.to_bytes(), detail=detail)

    def reader(self) -> Looks:
        """Gives looks by their readings' ids. It reads each only once, so it must not outlast one transaction."""

        @cache
        def read(reading_id: int) -> list[Look]:
            rows = self._database.all("SELECT look, detail FROM looks WHERE reading = ?", reading_id)
            return [Look.from_bytes(look, Detail.from_bytes(detail) if detail else None) for look, detail in rows]

        return lambda reading_ids: [look for reading_id in sorted(set(reading_ids)) for look in read(reading_id)]

    def change_looks(self, camera_id: int, change: Callable[[Look], Look]) -> None:
        for (reading_id,) in self._database.all("SELECT reading FROM looks WHERE camera = ?", camera_id):
            (look,) = self.reader()([reading_id])
            self._database.all("DELETE FROM looks WHERE reading = ?", reading_id)
            self.add_look(camera_id, reading_id, change(look))

    def lacking_detail(self, camera_id: int) -> list[int]:
        """The readings whose looks were stored by version 1 of the history, and have yet to be measured again."""
        sql = "SELECT reading FROM looks WHERE camera = ? AND detail IS NULL"
        return [reading_id for (reading_id,) in self._database.all(sql, camera_id)]

    def set_detail(self, reading_id: int, detail: Detail | None) -> None:
        sql = "UPDATE looks SET detail = ? WHERE reading = ? AND detail IS NULL"
        self._database.all(sql, detail.to_bytes() if detail else b"", reading_id)

    def label_baseline(self, gate: HealthGate) -> None:
        """Mark the baseline's frames as labelled, since the grower called them well. The disk budget spares them."""
        sql = "UPDATE readings SET labelled = 1 WHERE NOT labelled AND id IN (SELECT value FROM json_each(?))"
        self._database.all(sql, json.dumps([one.id for one in gate.baseline]))
