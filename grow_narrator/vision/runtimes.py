"""Running an image model: on the NPU if its conversion has passed the parity check, and otherwise on the CPU."""

import hashlib
import logging
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from pydantic import BaseModel, ValidationError

from grow_narrator.host.downloads import model_path
from grow_narrator.host.errors import ModelError
from grow_narrator.host.npu import is_rk3588
from grow_narrator.host.onnx_session import OnnxSession
from grow_narrator.host.vectors import Floats, cosine
from grow_narrator.vision.pack_cards import Preprocessing
from grow_narrator.vision.preprocess import Pixels, normalise

Precision = Literal["fp16", "int8"]

PROBE_MATCH_FROM = 0.995

log = logging.getLogger(__name__)


class ImageModel(Protocol):
    @property
    def runtime(self) -> str:
        """The name of the runtime that ran the model last."""

    def run(self, pixels: Pixels) -> Floats:
        """The model's first output, flattened. `pixels` is one picture, in the model's size and channel order."""


class Parity(BaseModel):
    """The result of comparing a converted model with the original. It is saved beside the converted file."""

    passed: bool
    where: Literal["simulator", "npu"]
    model_digest: str
    figures: dict[str, float]


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@dataclass(frozen=True)
class Recipe:
    """An ONNX file, and the preprocessing that its input needs."""

    name: str
    """The name must change whenever the weights do, since converted files are cached under it."""
    file: Path
    wants: Preprocessing = field(default_factory=Preprocessing)

    def converted(self, precision: Precision = "fp16") -> Path:
        wants = hashlib.sha256(self.wants.model_dump_json().encode()).hexdigest()[:6]
        return model_path("rknn") / f"{self.name}-{wants}-{precision}.rknn"

    def parity(self, precision: Precision = "fp16") -> Parity | None:
        """The saved parity result, or None if there is none or the converted file has changed since."""
        converted = self.converted(precision)
        try:
            record = Parity.model_validate_json(converted.with_suffix(".json").read_bytes())
            return record if record.model_digest == digest_of(converted) else None
        except (OSError, ValidationError):
            return None

    def probe(self) -> Pixels:
        """A fixed test picture whose channels differ, so that a wrong channel order or layout changes the output."""
        coarse = np.random.RandomState(0).randint(0, (140, 230, 90), (self.wants.side // 8 + 1,) * 2 + (3,))
        return coarse.repeat(8, 0).repeat(8, 1)[: self.wants.side, : self.wants.side].astype(np.uint8)


class CpuModel:
    runtime = "onnxruntime"

    def __init__(self, recipe: Recipe, threads: int) -> None:
        self._wants = recipe.wants
        self._session = OnnxSession(recipe.file, threads)

    def run(self, pixels: Pixels) -> Floats:
        batch = normalise(pixels, self._wants.mean, self._wants.std)
        batch = batch.transpose(0, 2, 3, 1) if self._wants.layout == "nhwc" else batch
        return self._session.run({next(iter(self._session.input_shapes)): np.ascontiguousarray(batch)}).ravel()


class NpuModel:
    runtime = "rknn"

    def __init__(self, recipe: Recipe, precision: Precision = "fp16") -> None:
        from grow_narrator.host.rknn_session import RknnSession

        self._session = RknnSession(recipe.converted(precision))

    def run(self, pixels: Pixels) -> Floats:
        return self._session.run(pixels).ravel()

    def close(self) -> None:
        self._session.close()


class _NpuFirst:
    """Runs a model on the NPU until its first failure, and on the CPU from then on, so that no frame is lost."""

    def __init__(self, recipe: Recipe, threads: int) -> None:
        self._recipe = recipe
        self._threads = threads
        self._npu: NpuModel | None = None
        try:
            self._npu = NpuModel(recipe)
            # A pass in the simulator says nothing of this board's driver and library.
            match = cosine(self._npu.run(recipe.probe()), CpuModel(recipe, threads).run(recipe.probe()))
            if match < PROBE_MATCH_FROM:
                raise ModelError(
                    f"The NPU disagrees with the CPU on {recipe.name} ({match:.3f})", "Run `narrator doctor`."
                )
        except ModelError as error:
            self._give_up(error)

    @property
    def runtime(self) -> str:
        return NpuModel.runtime if self._npu else CpuModel.runtime

    @cached_property
    def _cpu(self) -> CpuModel:
        return CpuModel(self._recipe, self._threads)

    def run(self, pixels: Pixels) -> Floats:
        if npu := self._npu:
            try:
                return npu.run(pixels)
            except ModelError as error:
                self._give_up(error)
        return self._cpu.run(pixels)

    def _give_up(self, error: ModelError) -> None:
        log.warning("The CPU is used instead. %s", error)
        npu, self._npu = self._npu, None
        if npu:
            npu.close()


@dataclass(frozen=True)
class Runtimes:
    threads: int
    use_npu: bool = False

    def open(self, recipe: Recipe) -> ImageModel:
        if self.use_npu and is_rk3588() and (parity := recipe.parity()) and parity.passed:
            return _NpuFirst(recipe, self.threads)
        return CpuModel(recipe, self.threads)
