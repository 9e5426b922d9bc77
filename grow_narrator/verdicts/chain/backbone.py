"""One pass of DINOv2-small, which every head shares."""

from pathlib import Path

from grow_narrator.verdicts.chain.preprocess import SIDE, Pixels, normalise
from grow_narrator.verdicts.host.downloads import hub_file, model_path, prepared_once
from grow_narrator.verdicts.host.onnx_session import Floats, OnnxSession

REPOSITORY = "facebook/dinov2-small"
LAYERS = (9, 12)
TOKEN_SHAPE = ((SIDE // 14) ** 2 + 1, 384 * len(LAYERS))
NAME = f"dinov2-small-{SIDE}-layers-{'-'.join(map(str, LAYERS))}"
"""Recorded in each pack, since heads mean nothing on other features."""


def backbone_file() -> Path:
    def convert(scratch: Path) -> None:
        from grow_narrator.verdicts.chain.dinov2_graph import build_graph

        graph = build_graph(hub_file(REPOSITORY, "model.safetensors"), SIDE, LAYERS)
        scratch.write_bytes(graph.SerializeToString())

    return prepared_once(model_path(f"{NAME}.onnx"), convert)


class Backbone:
    def __init__(self, threads: int) -> None:
        self._session = OnnxSession(backbone_file(), threads)

    def tokens(self, pixels: Pixels) -> Floats:
        """One row for the whole picture, then one for each patch; LAYERS lie side by side in a row."""
        rows: Floats = self._session.run({"pixels": normalise(pixels)})[0]
        return rows
