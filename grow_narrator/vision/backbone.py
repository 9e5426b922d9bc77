"""One pass of DINOv2-small, which every head shares."""

import mmap
import zlib
from pathlib import Path

from grow_narrator.host.downloads import loaded_or_remade, model_path, prepared_once, read_hub_file
from grow_narrator.host.errors import DamagedModelError
from grow_narrator.host.vectors import Floats
from grow_narrator.vision.preprocess import SIDE, Pixels
from grow_narrator.vision.runtimes import Recipe, Runtimes

REPOSITORY = "facebook/dinov2-small"
LAYERS = (9, 12)
PATCH, WIDTH = 14, 384
TOKEN_SHAPE = ((SIDE // PATCH) ** 2 + 1, WIDTH * len(LAYERS))
LAST_LAYER = slice(-WIDTH, None)
NAME = f"dinov2-small-{SIDE}-layers-{'-'.join(map(str, LAYERS))}"
"""Each pack records this name, since a head works only on the features that it was trained on."""
_CHECKSUM_BYTES = 10


def backbone_file(again: bool = False) -> Path:
    def convert(scratch: Path) -> None:
        from safetensors.numpy import load_file

        from grow_narrator.vision.dinov2_graph import build_graph

        graph = build_graph(read_hub_file(REPOSITORY, "model.safetensors", load_file), SIDE, LAYERS).SerializeToString()
        scratch.write_bytes(graph + _checksum_field(graph))

    return prepared_once(model_path(f"{NAME}.onnx"), convert, again)


def backbone_recipe() -> Recipe:
    return loaded_or_remade(_verified_recipe)


def _verified_recipe(again: bool) -> Recipe:
    """The backbone's recipe, once its file has passed its checksum.

    A worn memory card can corrupt the weights and leave a file that still loads, but gives wrong verdicts.
    """
    path = backbone_file(again)
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            is_sound = content[-_CHECKSUM_BYTES:] == _checksum_field(memoryview(content)[:-_CHECKSUM_BYTES])
    except (OSError, ValueError):
        is_sound = False
    if not is_sound:
        raise DamagedModelError(f"{path} is damaged", "Connect to the internet for one run, or copy it again.")
    return Recipe(NAME, path)


def _checksum_field(graph: bytes | memoryview) -> bytes:
    """A checksum in the form of the model's doc_string field, so that the file stays plain ONNX."""
    return b"\x32\x08%08x" % zlib.crc32(graph)


class Backbone:
    def __init__(self, runtimes: Runtimes) -> None:
        self.model = runtimes.open(backbone_recipe())

    def tokens(self, pixels: Pixels) -> Floats:
        """One row for the whole picture, then one for each patch; LAYERS lie side by side in a row."""
        return self.model.run(pixels).reshape(TOKEN_SHAPE)
