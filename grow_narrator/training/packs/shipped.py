"""Rebuilds the shipped gates and packs from the photo manifest, and prints their figures."""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.host.user_text import read_toml
from grow_narrator.training.packs.datasets import read_manifest
from grow_narrator.training.packs.features import extract
from grow_narrator.training.packs.shipped_figures import ShippedFigures
from grow_narrator.training.packs.shipped_gates import cannabis_details, has_known_subject, train_gates
from grow_narrator.training.packs.trainer import train_pack
from grow_narrator.vision.backbone import Backbone
from grow_narrator.vision.pack_cards import SHIPPED_PACKS, Source
from grow_narrator.vision.runtimes import Runtimes

CROPS = ("tomato", "potato", "pepper", "chilli", "banana")
CREDITS = Path(__file__).parent.parent / "data" / "credits.toml"


def rebuild(manifest: Path) -> None:
    catalogue, credits = built_in_catalogue(), read_toml(CREDITS)
    samples = [
        replace(one, crop=catalogue.crop_id(one.crop)) for one in read_manifest(manifest) if has_known_subject(one)
    ]
    photos = extract(samples + cannabis_details(samples), Backbone(Runtimes(os.cpu_count() or 1)))
    gate_runs = train_gates(photos)
    packs = {}
    for crop in CROPS:
        pack = train_pack(crop, photos.of_crop(crop), catalogue)
        sources = {name: Source(photos=source.photos, **credits[name]) for name, source in pack.card.sources.items()}
        packs[crop] = replace(pack, card=pack.card.model_copy(update={"sources": sources}))
        packs[crop].write(SHIPPED_PACKS / crop)
    for line in ShippedFigures(photos, gate_runs, packs, catalogue).lines():
        print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    rebuild(parser.parse_args().manifest)
