from typing import get_args

import pytest

from grow_narrator.tent.labels import NOTES, REVIEW_ANSWERS, age_in_words
from grow_narrator.tent.records import Answer
from grow_narrator.vision.camera.gate import Note


def test_each_note_and_answer_has_a_label():
    assert (tuple(NOTES), tuple(REVIEW_ANSWERS)) == (get_args(Note), get_args(Answer))


@pytest.mark.parametrize("note", NOTES)
def test_a_note_warns_of_forgetting_the_baseline_only_if_it_does(watched, tent, note):
    assert tent.note("Tent", note).confirmed != NOTES[note].forgets_baseline


def test_ages_in_words():
    ages = [age_in_words(seconds) for seconds in (None, 89, 600, 7200, 3 * 86400)]
    assert ages == ["no frame yet", "just now", "10 min ago", "2 h ago", "3 days ago"]
