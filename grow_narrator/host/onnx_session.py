"""The one place that imports onnxruntime, so that its telemetry is always switched off first."""

import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from grow_narrator.host.errors import DamagedModelError, ModelError
from grow_narrator.host.vectors import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


class OnnxSession:
    def __init__(self, path: Path, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Workers left spinning after a run would take the cores from the language model.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._path = path
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base class.
            raise DamagedModelError(
                f"{path} is not a usable ONNX model", "Replace it, or delete it if it was downloaded."
            ) from error
        self.input_shapes: dict[str, list[Any]] = {entry.name: entry.shape for entry in self._session.get_inputs()}
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def run(self, inputs: dict[str, NDArray[Any]]) -> Floats:
        """Return the model's first output."""
        try:
            output: Floats = self._session.run(None, inputs)[0]
        except Exception as error:
            raise ModelError(
                f"{self._path} failed to run: {' '.join(str(error).split())}",
                "Check its input size and layout.",
            ) from error
        return output
