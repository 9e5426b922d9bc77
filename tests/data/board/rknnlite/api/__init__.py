"""A stand-in for rknn-toolkit-lite2. Its ".rknn" file holds the path of an ONNX model with ImageNet's normalisation."""

import fcntl
import logging
import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from grow_narrator.host.onnx_session import OnnxSession

logging._nameToLevel.clear()
logging._nameToLevel["I"] = logging.INFO


@contextmanager
def on_the_npu():
    with Path(os.environ["STAND_IN_LOG"]).open("a") as log:
        try:
            fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.write("OVERLAP\n")
        yield log


class RKNNLite:
    def __init__(self, verbose):
        self._runs, self._fault = 0, os.environ.get("STAND_IN_RKNN")

    def load_rknn(self, path):
        self._onnx = Path(path).read_text()
        return 0

    def init_runtime(self):
        os.write(1, b"I RKNN: noise on stdout\n")
        if self._fault == "init_raises":
            raise AttributeError("'NoneType' object has no attribute 'format'")
        with on_the_npu():
            self._session = OnnxSession(Path(self._onnx), 1)
        return -1 if self._fault == "init_fails" else 0

    def inference(self, inputs, data_format):
        (pixels,), self._runs = inputs, self._runs + 1
        if pixels.dtype != np.uint8 or pixels.ndim != 4 or data_format != ["nhwc"]:
            return None
        if self._fault == "fails_later" and self._runs > 2:
            return None
        pixels = pixels[..., ::-1] if self._fault == "wrong_answers" else pixels
        batch = (pixels - np.float32([123.675, 116.28, 103.53])) / np.float32([58.395, 57.12, 57.375])
        with on_the_npu() as log:
            log.write("inference\n")
            return [self._session.run({"pixels": np.ascontiguousarray(batch.transpose(0, 3, 1, 2))})]

    def release(self):
        pass
