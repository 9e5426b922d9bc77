"""One pass of DINOv2-small, which every head shares."""

from pathlib import Path

from grow_narrator.verdicts.chain.preprocess import SIDE, Pixels
from grow_narrator.verdicts.chain.runtimes import Recipe, Runtimes
from grow_narrator.verdicts.host.downloads import hub_file, loaded_or_remade, model_path, prepared_once
from grow_narrator.verdicts.host.onnx_session import Floats

REPOSITORY = "facebook/dinov2-small"
LAYERS = (9, 12)
TOKEN_SHAPE = ((SIDE // 14) ** 2 + 1, 384 * len(LAYERS))
NAME = f"dinov2-small-{SIDE}-layers-{'-'.join(map(str, LAYERS))}"
"""Recorded in each pack, since heads mean nothing on other features."""


def backbone_file(again: bool = False) -> Path:
    def convert(scratch: Path) -> None:
        from grow_narrator.verdicts.chain.dinov2_graph import build_graph

        graph = build_graph(hub_file(REPOSITORY, "model.safetensors"), SIDE, LAYERS)
        scratch.write_bytes(graph.SerializeToString())

    return prepared_once(model_path(f"{NAME}.onnx"), convert, again)


def backbone_recipe(again: bool = False) -> Recipe:
    return Recipe(NAME, backbone_file(again))


class Backbone:
    def __init__(self, runtimes: Runtimes) -> None:
        self.model = loaded_or_remade(lambda again: runtimes.open(backbone_recipe(again)))

    def tokens(self, pixels: Pixels) -> Floats:
        """One row for the whole picture, then one for each patch; LAYERS lie side by side in a row."""
        return self.model.run(pixels).reshape(TOKEN_SHAPE)
