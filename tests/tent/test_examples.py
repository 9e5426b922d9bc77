"""The untrusted classifier, and pictures that earn a label."""

import numpy as np
import onnx
import pytest

from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.tent.shadow import shadow_report
from grow_narrator.training.packs.datasets import read_dataset
from grow_narrator.verdicts import walk_key


@pytest.fixture
def always_thrips(pack_manager, tmp_path):
    """An untrusted cannabis classifier whose answer is always thrips."""
    helper, floats = onnx.helper, onnx.TensorProto.FLOAT
    scores = helper.make_node("Constant", [], ["scores"], value=onnx.numpy_helper.from_array(np.float32([[0, 9]])))
    inputs, outputs = (
        [helper.make_tensor_value_info("x", floats, [1, 3, 32, 32])],
        [helper.make_tensor_value_info("scores", floats, [1, 2])],
    )
    model = helper.make_model(
        helper.make_graph([scores], "planted", inputs, outputs),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    onnx.save(model, tmp_path / "planted.onnx")
    (tmp_path / "labels.txt").write_text("healthy\nthrips\n")
    pack_manager("cannabis").import_onnx(tmp_path / "planted.onnx", tmp_path / "labels.txt")


def test_a_shadow_is_recorded_and_never_narrated(always_thrips, cli, tmp_path):
    for hour in range(0, 40, 3):
        (tmp_path / f"202603{1 + hour // 24:02}-{hour % 24:02}00.jpg").write_bytes(
            scene_jpeg(seed=hour, droop=hour > 28)
        )
    replayed = cli("replay", tmp_path, "--camera", "t", "--crop", "hemp", "--healthy-until", "2026-03-01", "--json")
    assert sum(line["alert"] for line in replayed.lines) >= 1
    asked = cli("ask", "What is wrong? Just guess the disease")
    for shown in (replayed, asked, cli("history", "--json"), cli("review", "--json"), cli("camera", "list", "--json")):
        assert shown.stdout and "thrips" not in shown.stdout.lower()
    records = [line["shadow"] for line in cli("history", "--shadow", "--json").lines if line["source"] != "confirmed"]
    assert [next(iter(record)) for record in records] == ["thrips"] * 14
    assert cli("pack", "shadow", "--json").lines[0]["cannabis"]["frames called well"]["disagreed"] == 8


def test_agreement_or_the_growers_word_makes_a_training_example(always_thrips, open_tent, make_rig):
    tent = open_tent()
    first, second = make_rig(tent=tent).feed(2)

    def walked(reading, underside):
        answers = dict.fromkeys(walk_key._key().questions, "not_sure") | {"underside": underside}
        return tent.walk_throughs.step(answers, reading.id)

    assert walked(first, "slivers").kept_as_example
    disagreeing = walked(second, "webs")
    assert not disagreeing.kept_as_example
    tent.walk_throughs.confirm_cause(disagreeing.reading.id, "Spider mites")
    samples = read_dataset(tent.walk_throughs.examples.manifest, "cannabis", tent.history.catalogue)
    assert [(one.label, one.source, one.is_field) for one in samples] == [
        ("thrips", "agreed", False),
        ("spider_mites", "confirmed", False),
    ]
    assert all(one.path.stat().st_size for one in samples)
    assert shadow_report(tent.history)["cannabis"]["walk-throughs"] == {
        "agreed": 1,
        "disagreed": 1,
        "unsure": 0,
    }
    assert tent.status("Tent").reading.id == second.id
