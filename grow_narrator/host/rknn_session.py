"""The one place that imports Rockchip's RKNN runtime, which reports most failures only by its return values."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grow_narrator.host.errors import ModelError
from grow_narrator.host.npu import npu_lock

_NEXT_STEP = "Run `narrator doctor`."


def _runtime_class() -> Any:
    # Importing rknnlite renames logging's levels to single letters, after which setLevel("INFO") raises.
    tables: list[dict[Any, Any]] = [logging._nameToLevel, logging._levelToName]
    saved = [dict(table) for table in tables]
    try:
        from rknnlite.api import RKNNLite
    except ImportError as error:
        raise ModelError(
            "The RKNN runtime is not installed", "With Python 3.11 or 3.12, run: scripts/install npu"
        ) from error
    finally:
        for table, entries in zip(tables, saved, strict=True):
            table.clear()
            table.update(entries)
        logging._nameToLevel, logging._levelToName = tables
    return RKNNLite


@contextmanager
def _chatter_to_stderr() -> Iterator[None]:
    """Send stdout to stderr, since the RKNN runtime prints a banner and stdout is reserved for results."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


class RknnSession:
    def __init__(self, path: Path) -> None:
        self._path = path
        with npu_lock(), _chatter_to_stderr():
            self._runtime = _runtime_class()(verbose=False)
            try:
                started = self._runtime.load_rknn(str(path)) == 0 and self._runtime.init_runtime() == 0
            except Exception:  # Parts of the runtime's start-up raise, where the rest return a status.
                started = False
        if not started:
            self.close()
            raise ModelError(f"The NPU could not start {path.name}: the library, driver or model is wrong", _NEXT_STEP)

    def run(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """`pixels` must not be normalised: the mean and standard deviation were built in at conversion."""
        with npu_lock():
            try:
                outputs = self._runtime.inference(inputs=[np.ascontiguousarray(pixels[None])], data_format=["nhwc"])
            except Exception:
                outputs = None
        if not outputs or not np.isfinite(outputs[0]).all():
            raise ModelError(f"The NPU failed to run {self._path.name}", _NEXT_STEP)
        return np.asarray(outputs[0], np.float32)

    def close(self) -> None:
        with npu_lock(), suppress(Exception):
            self._runtime.release()
