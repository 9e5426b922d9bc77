import itertools
import json

import numpy as np
import onnx
import pytest

from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.host.errors import InputError
from grow_narrator.tent.queue_order import by_uncertainty_and_variety
from grow_narrator.tent.shadow import shadow_report
from grow_narrator.training.packs.datasets import read_dataset
from grow_narrator.training.packs.workshop import Workshop
from grow_narrator.verdicts import walk_key as walk
from grow_narrator.vision.pack_cards import SHIPPED_PACKS, Card


def gate_of(rig):
    return rig.tent.monitor.gates.load(rig.camera.id)


def episode(rig, frames=8, **scene):
    rig.feed(frames, every=4, **scene)
    return rig.tent.episodes.latest(rig.camera.id)[0].id


def test_fine_quiets_this_look_but_not_a_worse_one(rig, tent):
    outcome = tent.reviews.answer(episode(rig.confirmed(), droop=0.75), "fine")
    assert outcome.gate_updated and outcome.episode.closed and not tent.reviews.queue()
    rig.feed(6, droop=0.75)
    assert (rig.verdict.status, rig.alerts) == ("healthy", ["opened"])
    rig.feed(6, droop=1)
    assert rig.alerts.count("opened") == 2


def test_undo_puts_back_the_gate_the_episode_and_the_queue(rig, tent):
    first = episode(rig.confirmed(), droop=0.75)
    before = gate_of(rig)
    tent.reviews.answer(first, "fine")
    undone = tent.reviews.undo()
    assert (undone.answer, undone.closed, gate_of(rig)) == (None, None, before)
    assert [one.id for one in tent.reviews.queue()] == [first]
    rig.feed(2, droop=0.75)
    assert rig.alerts == ["opened"]
    with pytest.raises(InputError, match="no answer to undo"):
        tent.reviews.undo()


def test_an_answer_that_would_hide_a_marked_problem_changes_nothing(rig, tent):
    tent.reviews.answer(episode(rig.confirmed(), 10, droop=0.8), "problem")
    rig.feed(8, every=4)
    second = episode(rig, 10, droop=0.85)
    before = gate_of(rig)
    outcome = tent.reviews.answer(second, "fine")
    assert (outcome.episode.answer, outcome.gate_updated, gate_of(rig)) == ("fine", False, before)
    assert "held-out" in outcome.message


def test_a_head_is_trained_once_both_kinds_are_labelled_and_only_for_that_camera(rig, make_rig, tent):
    other = make_rig("Other").confirmed()
    tent.reviews.answer(episode(rig.confirmed(), 10, droop=0.9), "problem")
    assert gate_of(rig).lessons.head == ()
    rig.feed(8, every=4)
    tent.reviews.answer(episode(rig, 10, yellow=0.6), "fine")
    assert gate_of(rig).lessons.head and not gate_of(other).lessons.head
    rig.feed(8, every=4)
    assert rig.verdict.status == "healthy"
    rig.feed(6, every=4, droop=0.9)
    assert "like_marked" in rig.verdict.changes


def test_the_queue_prefers_the_uncertain_and_the_unlike():
    items = np.array([[1, 0], [1, 0.01], [0, 1], [-1, 0]], np.float32)
    order = by_uncertainty_and_variety(np.array([1, 0.99, 0.8, 0.01]), items, items[:0], 4)
    assert order[:2] == [0, 2]
    assert by_uncertainty_and_variety(np.ones(4), items, items[:1], 1) == [3]


def every_walk(answers=()):
    if not (question := walk.next_question(dict(answers))):
        yield dict(answers)
        return
    assert question.options[-1].id == "not_sure"
    for option in question.options:
        yield from every_walk((*answers, (question.id, option.id)))


def test_every_cannabis_class_and_normal_ageing_is_reached_in_six_questions(tent, catalogue):
    walks = list(every_walk())
    verdicts = {walk.verdict_from(answers, "cannabis", catalogue).model_dump_json() for answers in walks}
    verdicts = [tent.narrator.parse(json.loads(verdict)) for verdict in verdicts]
    assert max(map(len, walks)) <= 6
    alone_or_in_family = {key for one in verdicts if len(one.conditions) == 1 or one.family for key in one.conditions}
    alone_or_in_family |= {"healthy" for one in verdicts if one.status == "healthy"}
    assert alone_or_in_family >= set(Card.read(SHIPPED_PACKS / "cannabis").classes)
    assert any(one.normal_ageing for one in verdicts)
    for verdict in verdicts:
        assert "your answers" in tent.narrator.narrate(verdict).text.lower()


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ({}, {"status": "worth_your_eyes"}),
        ({"pattern": "nothing"}, {"status": "worth_your_eyes"}),
        ({"pattern": "nothing", "underside": "webs"}, {"conditions": ["spider_mites"]}),
        ({"pattern": "drooping", "pot": "dry"}, {"conditions": ["underwatering"]}),
        ({"pattern": "powder", "underside": "webs"}, {"relation": "all_of"}),
        ({"pattern": "dark_spots"}, {"conditions": ["calcium_deficiency", "septoria_leaf_spot"]}),
    ],
)
def test_what_answers_give(catalogue, answers, expected):
    assert walk.verdict_from(answers, "cannabis", catalogue).to_json().items() >= expected.items()


def test_the_key_names_only_its_own_answers_and_known_conditions(catalogue):
    for rule in walk._key().rules:
        assert set(rule.gives) <= {*catalogue.conditions, "healthy", "normal_ageing"}
        for asked, answers in itertools.chain(rule.needs.items(), rule.allows.items()):
            assert set(answers) <= set(walk._key().questions[asked].options)
    with pytest.raises(InputError, match="Choose from"):
        walk.checked({"pot": "soggy"})


@pytest.fixture
def always_thrips(tent, tmp_path):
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
    Workshop(tent.narrator, "cannabis").import_onnx(tmp_path / "planted.onnx", tmp_path / "labels.txt")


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
        answers = dict.fromkeys(walk._key().questions, "not_sure") | {"underside": underside}
        return tent.walks.step(answers, reading.id)

    assert walked(first, "slivers").kept_as_example
    disagreeing = walked(second, "webs")
    assert not disagreeing.kept_as_example
    tent.walks.confirm_cause(disagreeing.reading.id, "Spider mites")
    samples = read_dataset(tent.walks.examples.manifest, "cannabis", tent.narrator.catalogue)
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


def test_the_command_asks_its_questions(cli):
    done = cli("walk", "--crop", "cannabis", "--mode", "plain", "--json", stdin="drooping\n99\n1\n3\nnot sure\n")
    assert done.lines[0]["verdict"]["conditions"] == ["underwatering"]
    assert done.lines[0]["verdict"]["basis"] == "answers"
    assert "--answer pattern=" in cli("walk", stdin="").stderr
