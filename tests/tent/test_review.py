import numpy as np
import pytest

from grow_narrator.host.errors import InputError
from grow_narrator.tent.review import by_uncertainty_and_variety


def gate_of(rig):
    return rig.tent.history.gates.load(rig.camera.id)


def episode(rig, frames=8, **scene):
    rig.feed(frames, every=4, **scene)
    return rig.tent.history.episodes.latest(rig.camera.id)[0].id


def test_fine_quiets_this_look_but_not_a_worse_one(watched, tent):
    outcome = tent.reviews.answer(episode(watched, droop=0.75), "fine")
    assert outcome.gate_updated and outcome.episode.closed and not tent.reviews.queue()
    watched.feed(6, droop=0.75)
    assert (watched.verdict.status, watched.alerts) == ("healthy", ["opened"])
    watched.feed(6, droop=1)
    assert watched.alerts.count("opened") == 2


def test_undo_puts_back_the_gate_the_episode_and_the_queue(watched, tent):
    first = episode(watched, droop=0.75)
    before = gate_of(watched)
    tent.reviews.answer(first, "fine")
    undone = tent.reviews.undo()
    assert (undone.answer, undone.closed, gate_of(watched)) == (None, None, before)
    assert [one.id for one in tent.reviews.queue()] == [first]
    watched.feed(2, droop=0.75)
    assert watched.alerts == ["opened"]
    with pytest.raises(InputError, match="no answer to undo"):
        tent.reviews.undo()


def test_an_answer_that_would_hide_a_marked_problem_changes_nothing(watched, tent):
    tent.reviews.answer(episode(watched, 10, droop=0.8), "problem")
    watched.feed(8, every=4)
    second = episode(watched, 10, droop=0.85)
    before = gate_of(watched)
    outcome = tent.reviews.answer(second, "fine")
    assert (outcome.episode.answer, outcome.gate_updated, gate_of(watched)) == ("fine", False, before)
    assert "held-out" in outcome.message


def test_a_head_is_trained_once_both_kinds_are_labelled_and_only_for_that_camera(rig, make_rig, tent):
    other = make_rig("Other").confirmed()
    tent.reviews.answer(episode(rig.confirmed(), 10, droop=0.9), "problem")
    assert gate_of(rig).adjustments.head == ()
    rig.feed(8, every=4)
    tent.reviews.answer(episode(rig, 10, yellow=0.6), "fine")
    assert gate_of(rig).adjustments.head and not gate_of(other).adjustments.head
    rig.feed(8, every=4)
    assert rig.verdict.status == "healthy"
    rig.feed(6, every=4, droop=0.9)
    assert "like_marked" in rig.verdict.changes


def test_the_queue_prefers_the_uncertain_and_the_unlike():
    items = np.array([[1, 0], [1, 0.01], [0, 1], [-1, 0]], np.float32)
    order = by_uncertainty_and_variety(np.array([1, 0.99, 0.8, 0.01]), items, items[:0], 4)
    assert order[:2] == [0, 2]
    assert by_uncertainty_and_variety(np.ones(4), items, items[:1], 1) == [3]
