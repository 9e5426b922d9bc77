"""Photos that have earned a label, kept for `pack train`, and how the shadow classifier has fared against labels."""

import csv
import json
from collections import Counter
from pathlib import Path

from grow_narrator.narrator.tent.frame_store import FrameStore
from grow_narrator.narrator.tent.history import History
from grow_narrator.verdicts.host.errors import InputError, NotFoundError
from grow_narrator.verdicts.host.files import saving
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict

SURE_FROM = 0.5


def shadow_choice(record: str | None) -> str | None:
    """The shadow's likeliest class, if it is more likely than not."""
    label, score = next(iter(json.loads(record or "{}").items()), (None, 0))
    return label if score >= SURE_FROM else None


class Examples:
    def __init__(self, folder: Path, history: History, frames: FrameStore) -> None:
        self.manifest = folder / "manifest.csv"
        self._history = history
        self._database = history.database
        self._frames = frames

    def keep_if_agreed(self, reading_id: int, walked: Verdict) -> bool:
        """Two independent sources make a label."""
        row = self._history.row(reading_id)
        choice = shadow_choice(row["shadow"])
        if not (walked.crop and row["frame"] and choice and self._agrees(choice, walked)):
            return False
        if not self._database.one("SELECT 1 FROM examples WHERE reading = ? AND basis = 'confirmed'", reading_id):
            try:
                self.keep(reading_id, walked.crop, choice, "agreed")
            except NotFoundError:
                return False
        return True

    def keep(self, reading_id: int, crop: str | None, label: str, basis: str) -> None:
        if not crop:
            raise InputError("A training example needs its crop", "Say which crop it is.")
        with self._database.transaction():
            jpeg = self._frames.read(self._history.row(reading_id)["frame"])
            with saving(self.manifest.parent / f"{reading_id}.jpg") as scratch:
                scratch.write_bytes(jpeg)
            self._database.all("INSERT OR REPLACE INTO examples VALUES (?, ?, ?, ?)", reading_id, crop, label, basis)
            self._database.all("UPDATE readings SET labelled = 1 WHERE id = ?", reading_id)
            rows = self._database.all(
                "SELECT examples.*, camera, time FROM examples JOIN readings ON readings.id = reading"
            )
            with saving(self.manifest) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
                table = csv.writer(file)
                table.writerow(["path", "label", "crop", "group", "domain", "source"])
                # One day's photos may show one leaf, so they are never split between training and testing.
                table.writerows(
                    [
                        f"{row['reading']}.jpg",
                        row["label"],
                        row["crop"],
                        f"day-{row['time'][:10]}",
                        "fixed_camera" if row["camera"] else "field",
                        row["basis"],
                    ]
                    for row in rows
                )

    def shadow_report(self) -> dict[str, dict[str, dict[str, int]]]:
        """For each crop and each kind of evidence, how often the shadow agreed, disagreed or was unsure."""
        tallies: dict[str, dict[str, Counter[str]]] = {}

        def count(verdict: str, evidence: str, shadow: str, agreed: bool) -> None:
            outcome = "unsure" if not shadow_choice(shadow) else "agreed" if agreed else "disagreed"
            tallies.setdefault(json.loads(verdict).get("crop", "unknown"), {}).setdefault(evidence, Counter())[
                outcome
            ] += 1

        for row in self._database.all(
            "SELECT verdict, shadow, label FROM examples JOIN readings ON readings.id = reading "
            "WHERE basis = 'confirmed' AND shadow NOT NULL"
        ):
            count(row["verdict"], "confirmed causes", row["shadow"], shadow_choice(row["shadow"]) == row["label"])
        for row in self._database.all(
            "SELECT walked.*, photo.shadow AS its_shadow "
            "FROM readings walked JOIN readings photo ON photo.id = walked.about "
            "WHERE walked.camera IS NULL AND walked.status != 'worth_your_eyes' AND photo.shadow NOT NULL"
        ):
            agreed = self._agrees(shadow_choice(row["its_shadow"]), self._history.as_reading(row).verdict)
            count(row["verdict"], "walk-throughs", row["its_shadow"], agreed)
        for row in self._database.all(
            "SELECT verdict, shadow, episode, (SELECT answer FROM reviews WHERE reviews.episode = readings.episode "
            "ORDER BY id DESC) AS answer FROM readings WHERE labelled AND camera NOT NULL AND shadow NOT NULL "
            "AND id NOT IN (SELECT reading FROM examples)"
        ):
            if not row["episode"] or row["answer"] in ("fine", "problem"):
                is_well = row["answer"] != "problem"
                evidence = "frames called well" if is_well else "frames called a problem"
                count(row["verdict"], evidence, row["shadow"], (shadow_choice(row["shadow"]) == HEALTHY) == is_well)
        return {
            crop: {
                name: {key: tally[key] for key in ("agreed", "disagreed", "unsure")} for name, tally in kinds.items()
            }
            for crop, kinds in tallies.items()
        }

    def _agrees(self, choice: str | None, walked: Verdict) -> bool:
        return choice == HEALTHY if walked.status == "healthy" else choice in walked.candidates(self._history.catalogue)
