"""Photos whose label was agreed or confirmed, kept for `pack train`."""

import csv

from grow_narrator.host.errors import InputError, NotFoundError
from grow_narrator.host.files import saving
from grow_narrator.tent.shadow import agrees, shadow_choice
from grow_narrator.tent.store.examples import Basis
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import Verdict


class Examples:
    def __init__(self, history: History) -> None:
        self.manifest = history.home / "examples" / "manifest.csv"
        self._history = history

    def keep_if_agreed(self, reading_id: int, walked: Verdict) -> bool:
        """Keep the picture if the walk-through and the untrusted classifier, which are independent, say the same."""
        details = self._history.readings.details(reading_id)
        choice = shadow_choice(details.shadow)
        if not (walked.crop and details.picture and choice and agrees(choice, walked, self._history.catalogue)):
            return False
        if not self._history.examples.is_confirmed(reading_id):
            try:
                self.keep(reading_id, walked.crop, choice, "agreed")
            except NotFoundError:
                return False
        return True

    def keep(self, reading_id: int, crop: str | None, label: str, basis: Basis) -> None:
        if not crop:
            raise InputError("A training example needs its crop", "Say which crop it is.")
        with self._history.transaction():
            jpeg = self._history.frames.read(self._history.readings.details(reading_id).picture)
            with saving(self.manifest.parent / f"{reading_id}.jpg") as scratch:
                scratch.write_bytes(jpeg)
            self._history.examples.put(reading_id, crop, label, basis)
            self._write_manifest()

    def _write_manifest(self) -> None:
        with saving(self.manifest) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            table.writerow(["path", "label", "crop", "group", "domain", "source"])
            for one in self._history.examples.all():
                domain = "fixed_camera" if one.from_camera else "field"
                # One day's photos may show one leaf, so they are never split between training and testing.
                table.writerow([f"{one.reading_id}.jpg", one.label, one.crop, f"day-{one.day}", domain, one.basis])
