"""Small vector helpers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    """Scale to length 1 along the last axis. A vector of zeros is unchanged."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def cosine(first: Floats, second: Floats) -> float:
    return float((unit(first.ravel()) * unit(second.ravel())).sum()) if first.size == second.size else 0


def softmax(logits: NDArray[Any], axis: int = -1) -> Floats:
    powers = np.exp(logits - logits.max(axis=axis, keepdims=True))
    shares: Floats = powers / powers.sum(axis=axis, keepdims=True)
    return shares
