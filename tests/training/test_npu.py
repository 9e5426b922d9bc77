"""Conversion and parity, with Rockchip's real toolkit and simulator."""

import os
import platform
import sys

import numpy as np
import onnx
import pytest
from PIL import Image

from grow_narrator import Narrator
from grow_narrator.host.folders import cache_folder
from grow_narrator.training.npu import approval, toolkit
from grow_narrator.training.npu.parity import ModelUnderTest, compare, shortfalls
from grow_narrator.vision.photo.chain import PhotoChain


@pytest.fixture(scope="module")
def slice_of_photos(photos):
    """Squashing does nothing to a square photo, so half of these come from a set of other shapes."""
    return [photo for name in ("plantdoc", "cannabis_web") for photo in approval.shuffled_photos([photos / name])[:6]]


def test_parity_catches_a_swapped_channel_order_and_a_squashing_resize(narrator, slice_of_photos):
    tested = ModelUnderTest(narrator.chain)
    model = tested.float_model()

    class Swapped:
        runtime = "planted"

        def run(self, pixels):
            return model.run(pixels[..., ::-1])

    class Squashing(PhotoChain):
        def look(self, picture):
            return super().look(picture.resize((256, 256), Image.Resampling.BICUBIC))

    def faults(candidate):
        return shortfalls(compare(tested.observer(model), candidate, slice_of_photos))

    assert faults(tested.observer(model)) == []
    assert faults(tested.observer(Swapped())) and faults(tested.observer(model, Squashing))


@pytest.fixture(scope="module")
def real_toolkit():
    if platform.machine() != "x86_64" or sys.platform != "linux":
        pytest.skip("Rockchip's toolkit needs x86-64 Linux")
    if not os.environ.get("CI") and not (cache_folder() / "rknn-toolkit").exists():
        pytest.skip("needs the 5.5 GB toolkit that `narrator pack convert` installs")
    toolkit.toolkit_python()


@pytest.mark.slow
@pytest.mark.timeout(1500)  # The first run installs the toolkit.
def test_the_real_toolkit_converts_the_backbone_and_its_simulator_agrees(
    real_toolkit, own_models, narrator, slice_of_photos
):
    tested = ModelUnderTest(narrator.chain)
    assert approval.convert(tested, None).read_bytes()[:4] == b"RKNN"
    record, faults = approval.check_parity(tested, slice_of_photos, 12, "fp16")
    assert faults == ["a pass takes 200 readable photos"] and record.figures["worst_cosine"] > 0.9999


@pytest.mark.slow
@pytest.mark.timeout(1500)  # The first run installs the toolkit.
def test_the_real_toolkit_converts_an_imported_channels_last_classifier(
    pack_manager, real_toolkit, own_models, tmp_path, slice_of_photos
):
    helper, floats, chance = onnx.helper, onnx.TensorProto.FLOAT, np.random.default_rng(0)
    nodes = [
        helper.make_node("Transpose", ["x"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Conv", ["planes", "weights"], ["maps"]),
        helper.make_node("GlobalAveragePool", ["maps"], ["means"]),
        helper.make_node("Flatten", ["means"], ["scores"]),
    ]
    ends = [
        [helper.make_tensor_value_info(name, floats, shape)]
        for name, shape in (("x", ["n", 32, 32, 3]), ("scores", ["n", 3]))
    ]
    graph = helper.make_graph(
        nodes, "own", *ends, [onnx.numpy_helper.from_array(chance.normal(size=(3, 3, 3, 3)).astype("f4"), "weights")]
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), tmp_path / "own.onnx"
    )
    (tmp_path / "labels").write_text("healthy\nthrips\naphids")
    pack_manager("okra").import_onnx(tmp_path / "own.onnx", tmp_path / "labels", channels="bgr", mean=(0.5, 0.4, 0.3))
    tested = ModelUnderTest(Narrator().chain, "okra")
    approval.convert(tested, None)
    assert approval.check_parity(tested, slice_of_photos, 12, "fp16")[1] == ["a pass takes 200 readable photos"]
