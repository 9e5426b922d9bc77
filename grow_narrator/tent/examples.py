"""Photos that have earned a label, kept for `pack train`."""

import csv
from pathlib import Path

from grow_narrator.host.errors import InputError, NotFoundError
from grow_narrator.host.files import saving
from grow_narrator.tent.shadow import agrees, shadow_choice
from grow_narrator.tent.store.frames import FrameStore
from grow_narrator.tent.store.readings import History
from grow_narrator.verdicts.verdict import Verdict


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
        if not (walked.crop and row["frame"] and choice and agrees(choice, walked, self._history.catalogue)):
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
