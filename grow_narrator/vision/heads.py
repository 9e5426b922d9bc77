"""A small head over the backbone's tokens: a linear model, stacked with attention-pooling members."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file
from threadpoolctl import ThreadpoolController

from grow_narrator.host.errors import PackError
from grow_narrator.host.vectors import Floats, softmax, unit
from grow_narrator.vision.backbone import LAST_LAYER

Tensors = dict[str, NDArray[Any]]

LINEAR_SHARE = 0.3
NEIGHBOURS = 5
_thread_pools, _limit_in_use = ThreadpoolController(), threading.RLock()


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Limit BLAS to one thread. Its workers keep spinning after a product, halving the backbone's next run's speed."""
    # The limit is process-wide, so without the lock two threads could each restore the other's value.
    with _limit_in_use, _thread_pools.limit(limits=1, user_api="blas"):
        yield


def pooled(tokens: NDArray[Any]) -> Floats:
    """The whole-picture token, then each feature's extremes over the patches, since a lesion may fill only one."""
    patches = tokens[1:].astype(np.float32, copy=False)
    return np.concatenate([tokens[0], patches.max(axis=0), patches.min(axis=0)])


def embedding(tokens: NDArray[Any]) -> Floats:
    """The whole picture as a unit vector, for comparing pictures."""
    return unit(tokens[0, LAST_LAYER].astype(np.float32))


def nearest(prototypes: Floats, picture: Floats) -> tuple[NDArray[np.intp], float]:
    """The most similar known pictures, and how similar they are on average."""
    with on_one_thread():
        similarity = prototypes @ picture
    order = np.argsort(-similarity)[:NEIGHBOURS]
    return order, float(similarity[order].mean())


def read_tensors(path: Path) -> Tensors:
    try:
        stored = load_file(path)
    except (OSError, SafetensorError) as error:
        raise PackError(f"{path} is missing or damaged", "Train that pack again, or remove its folder.") from error
    return {
        name: tensor.astype(np.float32) if tensor.dtype == np.float16 else tensor for name, tensor in stored.items()
    }


@dataclass(frozen=True)
class HeadOutput:
    logits: Floats
    member_logits: Floats
    """What each member, trained from its own seed, would give without the others."""
    attention: Floats | None
    """Each patch's weight, summing to 1."""


@dataclass(frozen=True)
class Head:
    tensors: Tensors

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(read_tensors(path))

    def __call__(self, tokens: NDArray[Any]) -> HeadOutput:
        with on_one_thread():
            return self._forward(tokens)

    def _forward(self, tokens: NDArray[Any]) -> HeadOutput:
        t = self.tensors
        linear = t["linear_weight"] @ pooled(tokens) + t["linear_bias"]
        if "project_weight" not in t:
            return HeadOutput(linear, linear[None], None)
        patches = (tokens[1:] - t["patch_mean"]) / t["patch_scale"]
        hidden = np.maximum(patches @ t["project_weight"] + t["project_bias"][:, None], 0)
        attention = softmax(hidden @ t["attend_weight"], axis=1)
        summary = (attention.transpose(0, 2, 1) @ hidden).reshape(len(hidden), 1, -1)
        members = (1 - LINEAR_SHARE) * ((summary @ t["out_weight"])[:, 0] + t["out_bias"]) + LINEAR_SHARE * linear
        return HeadOutput(members.mean(axis=0), members, attention.mean(axis=(0, 2)))
