"""A linear head that scores each patch of leaf for marks. Only a change in its score means anything."""

from functools import cache
from pathlib import Path

import numpy as np

from grow_narrator.host.vectors import Floats
from grow_narrator.vision.heads import on_one_thread

WEIGHTS_FILE = Path(__file__).with_name("marks_head.npy")
"""Stored looks hold this head's scores, so new weights need a migration that has those looks measured again."""


def marks_scores(patches: Floats) -> Floats:
    """The score rises by about 0.1 when marks come to cover a sixth of the leaves."""
    with on_one_thread():
        return patches @ _weights()


@cache
def _weights() -> Floats:
    return np.asarray(np.load(WEIGHTS_FILE), np.float32)
