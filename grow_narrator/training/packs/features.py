"""The backbone's tokens for labelled photos, computed once and cached under each file's hash."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from grow_narrator.host.errors import PackError, PhotoError
from grow_narrator.host.files import written_whole
from grow_narrator.host.folders import cache_folder
from grow_narrator.host.vectors import Floats
from grow_narrator.training.packs.datasets import Sample
from grow_narrator.vision import backbone
from grow_narrator.vision.decode import decode
from grow_narrator.vision.heads import embedding, pooled
from grow_narrator.vision.preprocess import balance, centre_square

Progress = Callable[[Sequence[Any], str], Iterable[Any]]
Indices = NDArray[np.intp]

NEAR_DUPLICATE_FROM = 0.96
"""The cosine similarity from which two photos count as copies. Resaved and resized copies lie above it."""


def no_progress(steps: Sequence[Any], description: str) -> Iterable[Any]:
    return steps


@dataclass(frozen=True)
class Features:
    samples: list[Sample]
    tokens: NDArray[np.float16]
    digests: NDArray[np.uint64]

    @cached_property
    def embeddings(self) -> Floats:
        return np.array([embedding(tokens) for tokens in self.tokens])

    @cached_property
    def pooled(self) -> Floats:
        return np.array([pooled(tokens) for tokens in self.tokens])

    def where(self, wanted: Callable[[Sample], bool]) -> Indices:
        return np.flatnonzero([wanted(sample) for sample in self.samples])

    def of_crop(self, crop: str) -> Self:
        return self.subset(self.where(lambda sample: sample.crop == crop))

    def subset(self, rows: Indices) -> Self:
        return replace(
            self,
            samples=[self.samples[row] for row in rows],
            tokens=self.tokens[rows],
            digests=self.digests[rows],
        )

    @cached_property
    def near_duplicates(self) -> NDArray[np.bool_]:
        return self.embeddings @ self.embeddings.T >= NEAR_DUPLICATE_FROM

    @cached_property
    def groups(self) -> Indices:
        """A group number for each photo. Declared groups are merged wherever they share a copy or near-copy."""
        from scipy.sparse.csgraph import connected_components

        names = np.array([sample.group or f"#{row}" for row, sample in enumerate(self.samples)])
        linked = (names[:, None] == names) | self.near_duplicates
        groups: Indices = connected_components(linked, directed=False)[1]
        return groups

    def refuse_conflicting_copies(self) -> None:
        first_seen: dict[int, Sample] = {}
        for sample, digest in zip(self.samples, self.digests.tolist(), strict=True):
            if (twin := first_seen.setdefault(digest, sample)).label != sample.label:
                raise PackError(f"{twin.path} and {sample.path} are one photo with two labels", "Remove one of them.")


def extract(samples: list[Sample], model: backbone.Backbone, progress: Progress = no_progress) -> Features:
    folder = cache_folder() / "features" / backbone.NAME
    tokens = np.empty((len(samples), *backbone.TOKEN_SHAPE), np.float16)
    digests = np.empty(len(samples), np.uint64)
    for row, sample in enumerate(progress(samples, "Reading photos")):
        try:
            digest = hashlib.sha256(sample.path.read_bytes()).hexdigest()
        except OSError as error:
            raise PhotoError(f"Cannot read {sample.path}: {error.strerror}", "Check the path.") from error
        digests[row] = int(digest[:16], 16)
        cached = folder / f"{digest}{sample.detail or ''}.npy"
        try:
            tokens[row] = np.load(cached)
        except (OSError, ValueError, EOFError):  # The cache only saves time, so any fault in it is a miss.
            picture = decode(sample.path)
            if sample.detail:
                left, top, side = (share * min(picture.size) for share in sample.detail)
                picture = picture.crop((left, top, left + side, top + side))
            tokens[row] = model.tokens(balance(centre_square(picture)))
            with suppress(OSError), written_whole(cached) as scratch, scratch.open("wb") as file:
                np.save(file, tokens[row])
    return Features(samples, tokens, digests)
