"""What an ONNX classifier's own file says about how to use it."""

import ast
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grow_narrator.host.errors import PackError
from grow_narrator.host.onnx_session import OnnxSession

# Ultralytics scales pixels to 0..1 and no further, and its exports end in a softmax.
_ULTRALYTICS = {"fit": "crop", "channels": "rgb", "mean": (0, 0, 0), "std": (1, 1, 1), "output": "probabilities"}


@dataclass(frozen=True)
class Export:
    maker: str | None
    preprocessing: dict[str, Any]
    """The fields of `Preprocessing` that the file settles."""
    labels: list[str]
    """The class labels in output order, or none if the file does not list them."""


def read_export(model: Path) -> Export:
    session = OnnxSession(model, threads=1)
    shapes, metadata = list(session.input_shapes.values()), session.metadata
    if len(shapes) != 1 or len(shapes[0]) != 4:
        raise PackError(
            f"{model} does not take one batch of pictures", "Export it with a single four-dimensional input."
        )
    is_ultralytics = "ultralytics" in f"{metadata.get('author')} {metadata.get('description')}".lower()
    if is_ultralytics and (task := metadata.get("task", "classify")) != "classify":
        raise PackError(f"{model} was exported for the task {task[:20]!r}", "Export a classification model.")
    facts: dict[str, Any] = {"layout": "nhwc" if shapes[0][3] == 3 else "nchw"}
    sides = [side for side in (shapes[0][2], *_listed(metadata.get("imgsz"))) if isinstance(side, int)]
    if sides:
        facts["side"] = sides[0]
    labels = [str(label) for label in _listed(metadata.get("names"))]
    return Export("Ultralytics", facts | _ULTRALYTICS, labels) if is_ultralytics else Export(None, facts, labels)


def _listed(text: str | None) -> list[Any]:
    """Parse a metadata value that is a Python list, or a dict keyed by index. Anything else gives an empty list."""
    try:
        value = ast.literal_eval(text or "[]")
        return [value[index] for index in range(len(value))]
    except (ValueError, SyntaxError, TypeError, LookupError, RecursionError, MemoryError):
        return []
