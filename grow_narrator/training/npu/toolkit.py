"""Rockchip's rknn-toolkit2, in an environment of its own, since it pins old numpy, onnx and torch."""

import hashlib
import logging
import multiprocessing
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from PIL import Image

from grow_narrator.host.downloads import prepared_once
from grow_narrator.host.errors import ModelError
from grow_narrator.host.files import saving
from grow_narrator.host.folders import cache_folder
from grow_narrator.host.vectors import Floats
from grow_narrator.vision.preprocess import Pixels
from grow_narrator.vision.runtimes import Precision, Recipe

TOOLKIT = "rknn-toolkit2==2.5.0"
# The toolkit's own requirements include a desktop build of OpenCV, so it is installed with --no-deps, beside these.
NEEDS = (
    "setuptools==80.10.2",
    "numpy==1.26.4",
    "protobuf==4.25.4",
    "onnx==1.16.1",
    "onnxruntime==1.26.0",
    "torch==2.4.0",
    "opencv-python-headless==4.11.0.86",
    "scipy",
    "psutil",
    "ruamel.yaml",
    "tqdm",
    "fast-histogram",
)
NEWEST_OPSET = 19

log = logging.getLogger(__name__)


def toolkit_python() -> Path:
    folder = cache_folder() / "rknn-toolkit"

    def install(stamp: Path) -> None:
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise ModelError("Rockchip's toolkit is run on x86-64 Linux", "Convert there, and copy the models across.")
        python = (
            sys.executable if sys.version_info < (3, 13) else shutil.which("python3.12") or shutil.which("python3.11")
        )
        if not python:
            raise ModelError("Rockchip's toolkit needs Python 3.11 or 3.12", "Install one of them beside this one.")
        log.info("Installing Rockchip's toolkit in %s (once, 5.5 GB)", folder)
        pip = [str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
        for command in ([python, "-m", "venv", "--clear", str(folder)], [*pip, *NEEDS], [*pip, "--no-deps", TOOLKIT]):
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                raise ModelError(
                    f"The toolkit could not be installed: {_last_line(done.stderr)}", "Check the network and the disk."
                )
        stamp.touch()

    stamp = folder.with_name(f"rknn-toolkit-{hashlib.sha256(repr((TOOLKIT, NEEDS)).encode()).hexdigest()[:8]}")
    if not (folder / "bin" / "python").exists():
        stamp.unlink(missing_ok=True)
    prepared_once(stamp, install)
    return folder / "bin" / "python"


def convert(recipe: Recipe, precision: Precision = "fp16", calibration: Sequence[Pixels] = ()) -> Path:
    target = recipe.converted(precision)
    with saving(target) as scratch, _worker(recipe, precision, calibration, export=True) as (_, folder):
        shutil.copyfile(folder / "model.rknn", scratch)
    return target


class Simulated:
    """A model in the toolkit's simulator, which cannot load a .rknn file and so rebuilds it from the same recipe."""

    runtime = "rknn simulator"

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def run(self, pixels: Pixels) -> Floats:
        self._pipe.send_bytes(pixels.tobytes())
        return np.frombuffer(self._pipe.recv_bytes(), np.float32)


@contextmanager
def simulated(recipe: Recipe, precision: Precision = "fp16", calibration: Sequence[Pixels] = ()) -> Iterator[Simulated]:
    with _worker(recipe, precision, calibration, export=False) as (pipe, _):
        yield Simulated(pipe)


@contextmanager
def _worker(
    recipe: Recipe, precision: Precision, calibration: Sequence[Pixels], *, export: bool
) -> Iterator[tuple[Connection, Path]]:
    python, wants = toolkit_python(), recipe.wants
    with tempfile.TemporaryDirectory() as name, (Path(name) / "log").open("w+", errors="replace") as output:
        folder = Path(name)  # The toolkit also leaves its own files wherever it is run.
        onnx.save(_as_the_toolkit_wants(recipe), folder / "model.onnx")
        for number, pixels in enumerate(calibration):
            Image.fromarray(pixels).save(folder / f"{number}.png")
        (folder / "dataset.txt").write_text("".join(f"{number}.png\n" for number in range(len(calibration))))
        job: dict[str, Any] = {
            "onnx": "model.onnx",
            "side": wants.side,
            "mean": [255 * value for value in wants.mean],
            "std": [255 * value for value in wants.std],
            "dataset": "dataset.txt" if precision == "int8" else None,
            "export": "model.rknn" if export else None,
        }
        ours, theirs = multiprocessing.Pipe()
        child = subprocess.Popen(
            [python, "-I", Path(__file__).with_name("toolkit_worker.py"), str(theirs.fileno())],
            cwd=folder,
            env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        theirs.close()
        try:
            ours.send(job)
            ours.recv_bytes()
            yield ours, folder
        except (EOFError, ConnectionError) as error:
            child.wait()
            output.seek(0)
            raise ModelError(
                f"Rockchip's toolkit failed on {recipe.name}: {_last_line(output.read())}",
                "The CPU still runs this model.",
            ) from error
        finally:
            ours.close()
            child.kill()
            child.wait()


def _as_the_toolkit_wants(recipe: Recipe) -> onnx.ModelProto:
    """The ONNX model, adapted for the toolkit.

    Its input becomes one fixed-size picture, channels first, and each LayerNormalization states its axis.
    """
    model = onnx.load(recipe.file)
    opset = max(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    if opset > NEWEST_OPSET:
        raise ModelError(f"{recipe.file} uses opset {opset}", f"Export it again at opset {NEWEST_OPSET} or lower.")
    graph, side = model.graph, recipe.wants.side
    for node in graph.node:
        if node.op_type == "LayerNormalization" and not any(one.name == "axis" for one in node.attribute):
            node.attribute.append(onnx.helper.make_attribute("axis", -1))
    constants = {tensor.name for tensor in graph.initializer}
    picture = next(entry for entry in graph.input if entry.name not in constants)
    name = picture.name
    if recipe.wants.layout == "nhwc":
        graph.node.insert(0, onnx.helper.make_node("Transpose", [f"{name}_nchw"], [name], perm=[0, 2, 3, 1]))
        name = f"{name}_nchw"
    picture.CopyFrom(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 3, side, side]))
    return model


def _last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][-200:]
