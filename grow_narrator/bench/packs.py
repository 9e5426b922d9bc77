"""Training and testing a pack, with no features cached and then with all of them."""

import csv
import os
import random
from pathlib import Path

from grow_narrator.bench.timing import NARRATOR, Bench, Figures, command_seconds, ms, scratch_home
from grow_narrator.host.downloads import model_path
from grow_narrator.training.packs.datasets import Sample, read_dataset

_CLASSES = ("healthy", "early_blight", "late_blight")


def run(bench: Bench) -> Figures:
    if not bench.labelled:
        return {"packs": {"not_measured": "give --labelled"}}
    samples = [one for one in read_dataset(bench.labelled, "tomato", bench.narrator.catalogue) if one.label in _CLASSES]
    random.Random(0).shuffle(samples)
    figures: Figures = {}
    for total in (50, 500 if bench.large else 100):
        models = model_path("")
        with scratch_home(bench) as home:
            (home / "models").symlink_to(models)
            os.environ["NARRATOR_CACHE_DIR"] = str(home)
            manifest = _write_manifest(home / "photos.csv", samples[:total])
            # The shipped chilli pack never saw these photos, and how it scores on them does not matter here.
            commands = {
                "train_uncached": ("train", "cannabis"),
                "train": ("train", "cannabis"),
                "test": ("test", "chilli"),
            }
            figures[f"pack_of_{min(total, len(samples))}_photos_ms"] = {
                name: ms([command_seconds(*NARRATOR, "pack", step, manifest, "--crop", crop)])
                for name, (step, crop) in commands.items()
            }
    return figures


def _write_manifest(path: Path, samples: list[Sample]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("path", "label"), *((one.path.absolute(), one.label) for one in samples)])
    return path
