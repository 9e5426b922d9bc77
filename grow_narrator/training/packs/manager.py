"""The pack commands' work: build a candidate pack, judge it, and put it to use if nothing blocks its promotion."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grow_narrator.host.errors import PackError
from grow_narrator.training.packs.datasets import read_dataset
from grow_narrator.training.packs.features import Progress, extract, no_progress
from grow_narrator.training.packs.golden import run_golden_set
from grow_narrator.training.packs.importing import import_classifier
from grow_narrator.training.packs.report import write_report
from grow_narrator.training.packs.scoring import mean_figures, results_of
from grow_narrator.training.packs.storage import PackStorage
from grow_narrator.vision.pack_cards import PASS_FIELD_PHOTOS, Card
from grow_narrator.vision.photo.chain import PhotoChain


@dataclass(frozen=True)
class PackOutcome:
    card: Card
    in_use: bool
    figures: dict[str, float]
    notes: list[str]
    report: Path | None = None


class PackManager:
    def __init__(self, home: Path, chain: PhotoChain, crop: str, progress: Progress = no_progress) -> None:
        self._home = home
        self._chain = chain
        self._catalogue = chain.catalogue
        self._crop = chain.known_crop(crop)
        self._storage = PackStorage(home)
        self._progress = progress

    def train(self, photos: Path, report: Path | None = None) -> PackOutcome:
        samples = read_dataset(photos, self._crop, self._catalogue)
        try:
            from grow_narrator.training.packs.trainer import train_pack
        except ModuleNotFoundError as error:
            raise PackError(f"Training needs {error.name}", "Run: scripts/install train") from error
        features = extract(samples, self._chain.backbone, self._progress)
        pack = train_pack(self._crop, features, self._catalogue, progress=self._progress)
        with self._storage.new_candidate(self._crop) as folder:
            pack.write(folder)
        in_use = self._promote_if_no_pack_in_use()
        report = report or self._report_path(pack.card, "train")
        write_report(report, pack.card, pack.runs, pack.notes, self._catalogue)
        return PackOutcome(pack.card, in_use, mean_figures(pack.runs, self._catalogue), pack.notes, report)

    def import_onnx(self, model: Path, labels: Path, *, trusted: bool = False, **preprocessing: Any) -> PackOutcome:
        with self._storage.new_candidate(self._crop) as folder:
            card, notes = import_classifier(
                model, labels, self._crop, self._catalogue, folder, trusted=trusted, **preprocessing
            )
        if trusted:
            self._storage.promote(self._crop)
        return PackOutcome(card, trusted or self._promote_if_no_pack_in_use(), {}, notes)

    def test(self, golden_set: Path, report: Path | None = None) -> PackOutcome:
        """Judge the candidate against the pack in use, or the pack in use if there is no candidate."""
        candidate, current = self._storage.candidate(self._crop), self._storage.in_use(self._crop)
        folder = candidate or current
        if not folder:
            raise PackError(f"There is no classifier for {self._crop} to test", "Train or import one first.")
        samples = read_dataset(golden_set, self._crop, self._catalogue)
        previous = current if candidate else None
        run = run_golden_set(folder, previous, samples, self._chain, self._catalogue, self._progress)

        card, results = run.card, results_of([run.outcomes], f"the golden set {golden_set.name}")
        notes = [f"Left out {run.synthetic_left_out} synthetic photos."] if run.synthetic_left_out else []
        if results.field_photos < PASS_FIELD_PHOTOS:
            notes.append(
                f"The card is unchanged: that takes {PASS_FIELD_PHOTOS} distinct field photos, "
                f"and there were {results.field_photos}."
            )
        elif not self._storage.is_users_own(folder):
            notes.append(f"A shipped card is never changed. On this set: {results.shortfall or 'a pass'}.")
        else:
            card = card.model_copy(update={"results": results})
            card.write(folder)
        blocks = [
            f"Promotion is blocked: {c.label} fell from {c.before:.0%} to {c.after:.0%}."
            for c in run.changes
            if c.blocks
        ]
        if previous and card.why_in_shadow and not Card.read(previous).why_in_shadow:
            blocks.append("Promotion is blocked: it would put a trusted crop in shadow.")
        if candidate and not blocks:
            self._storage.promote(self._crop)
        report = report or self._report_path(card, "test")
        write_report(report, card, [run.outcomes], notes + blocks, self._catalogue, run)
        return PackOutcome(card, not blocks, mean_figures([run.outcomes], self._catalogue), notes + blocks, report)

    def _promote_if_no_pack_in_use(self) -> bool:
        if unrivalled := self._storage.in_use(self._crop) is None:
            self._storage.promote(self._crop)
        return unrivalled

    def _report_path(self, card: Card, step: str) -> Path:
        return self._home / "reports" / f"{card.crop}-{card.version}-{step}.html"
