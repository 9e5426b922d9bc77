import numpy as np
import pytest

from grow_narrator.training.marks import train as trainer
from grow_narrator.training.packs.datasets import read_manifest
from grow_narrator.vision.camera.marks_head import WEIGHTS_FILE
from grow_narrator.vision.camera.trends import MARKS_FROM

pytestmark = pytest.mark.slow


def test_the_shipped_head_scores_real_spots_past_the_threshold(photos, backbone):
    samples = read_manifest(photos / "manifest.csv")
    auc, rise = trainer.on_real_marks(np.load(WEIGHTS_FILE), "ibean", samples, backbone)
    assert auc > 0.9 and rise > MARKS_FROM


def test_a_few_collages_teach_what_the_shipped_head_learned(photos, backbone):
    samples = read_manifest(photos / "manifest.csv")
    taught = trainer.fit([trainer.examples_from(seed, samples, backbone) for seed in range(8)])
    shipped = np.load(WEIGHTS_FILE)
    # Two unrelated directions among this many features have a cosine of about 0.05.
    assert taught @ shipped / np.linalg.norm(taught) / np.linalg.norm(shipped) > 0.25
