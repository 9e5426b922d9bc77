"""Rebuilds the marks head, and tests it on real marks: python -m grow_narrator.training.marks.train MANIFEST"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from grow_narrator.host.vectors import Floats
from grow_narrator.training.marks.collages import Collage
from grow_narrator.training.packs.datasets import Sample, read_manifest
from grow_narrator.vision.backbone import Backbone
from grow_narrator.vision.camera.detail import Canopy
from grow_narrator.vision.camera.marks_head import WEIGHTS_FILE
from grow_narrator.vision.runtimes import Runtimes

COLLAGES = 600
RIDGE = 1.5
PLANTS = (
    ("houseplant_wilt",),
    ("houseplant_wilt",),
    ("thai_cannabis",),
    ("plantdoc",),
    ("soybean_wilt", "strawberry_stara"),
    ("deepweeds",),
)
"""Groups of sources, each drawn from equally often. Houseplants count twice, since they show whole plants."""
BACKDROPS = ("soil_types", "clothing", "cid22")
REAL_MARKS = {
    "blackgram": ("powdery_mildew", "anthracnose"),
    "ibean": ("rust", "angular_leaf_spot"),
    "taiwan": ("powdery_mildew", "bacterial_spot"),
}
"""Sources that nothing here trains on, with their labels for marks."""


def leaf_features(picture: Image.Image, backbone: Backbone) -> Floats:
    """The mean of the patches, each counting by its share of leaf, as the health gate counts their scores."""
    canopy = Canopy.of(picture)
    patches = canopy.patches(backbone)
    shares = np.asarray(
        Image.fromarray(canopy.leaves.astype(np.float32)).resize(patches.shape[:2], Image.Resampling.BOX)
    )
    return np.asarray(np.average(patches, (0, 1), shares + 1e-6), np.float32)


def examples_from(seed: int, samples: list[Sample], backbone: Backbone) -> tuple[Floats, Floats]:
    """Several drawings of one collage, less their mean, since a camera too is only ever compared with itself."""
    well = [one for one in samples if one.label in ("healthy", "unlabelled")]
    plants = [[one.path for one in well if one.source in sources] for sources in PLANTS]
    chance = np.random.default_rng(seed)
    collage = Collage.random(plants, [one.path for one in samples if one.source in BACKDROPS], chance)
    # Two drawings are well, two are marked, and two have wilted, which must not score as marks.
    damage = np.zeros((6, 2), np.float32)
    damage[2:4, 0], damage[4:, 1] = chance.uniform(0.08, 0.35, 2), chance.uniform(0.3, 1, 2)
    features = np.array([leaf_features(collage.draw(chance, *amounts), backbone) for amounts in damage.tolist()])
    return features - features.mean(axis=0), damage[:, 0] - damage[:, 0].mean()


def fit(examples: list[tuple[Floats, Floats]]) -> Floats:
    features, marked = map(np.concatenate, zip(*examples, strict=True))
    return np.asarray(Ridge(RIDGE * len(features), fit_intercept=False).fit(features, marked).coef_, np.float32)


def on_real_marks(weights: Floats, source: str, samples: list[Sample], backbone: Backbone) -> tuple[float, float]:
    """The AUC for marked leaves against well ones, and how much higher their median score is."""
    photos = [one for one in samples if one.source == source and one.label in ("healthy", *REAL_MARKS[source])]
    scores = np.array([leaf_features(Image.open(one.path).convert("RGB"), backbone) @ weights for one in photos])
    is_marked = np.array([one.label != "healthy" for one in photos])
    return float(roc_auc_score(is_marked, scores)), float(np.median(scores[is_marked]) - np.median(scores[~is_marked]))


def main(manifest: Path) -> None:
    samples, backbone = read_manifest(manifest), Backbone(Runtimes(threads=1))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        examples = list(pool.map(partial(examples_from, samples=samples, backbone=backbone), range(COLLAGES)))
    weights = fit(examples)
    np.save(WEIGHTS_FILE, weights)
    for source in REAL_MARKS:
        auc, rise = on_real_marks(weights, source, samples, backbone)
        print(f"{source}: AUC {auc:.2f}, and marks score {rise:+.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
