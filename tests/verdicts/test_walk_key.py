import itertools
import json

import pytest

from grow_narrator.host.errors import InputError
from grow_narrator.verdicts import walk_key
from grow_narrator.vision.pack_cards import SHIPPED_PACKS, Card


def every_walk(answers=()):
    if not (question := walk_key.next_question(dict(answers))):
        yield dict(answers)
        return
    assert question.options[-1].id == "not_sure"
    for option in question.options:
        yield from every_walk((*answers, (question.id, option.id)))


def test_every_cannabis_class_and_normal_ageing_is_reached_in_six_questions(plain, catalogue):
    walks = list(every_walk())
    verdicts = {walk_key.verdict_from(answers, "cannabis", catalogue).model_dump_json() for answers in walks}
    verdicts = [plain.parse(json.loads(verdict)) for verdict in verdicts]
    assert max(map(len, walks)) <= 6
    alone_or_in_family = {key for one in verdicts if len(one.conditions) == 1 or one.family for key in one.conditions}
    alone_or_in_family |= {"healthy" for one in verdicts if one.status == "healthy"}
    assert alone_or_in_family >= set(Card.read(SHIPPED_PACKS / "cannabis").classes)
    assert any(one.normal_ageing for one in verdicts)
    for verdict in verdicts:
        assert "your answers" in plain.narrate(verdict).text.lower()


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
    assert walk_key.verdict_from(answers, "cannabis", catalogue).to_json().items() >= expected.items()


def test_the_key_names_only_its_own_answers_and_known_conditions(catalogue):
    for rule in walk_key._key().rules:
        assert set(rule.gives) <= {*catalogue.conditions, "healthy", "normal_ageing"}
        for asked, answers in itertools.chain(rule.needs.items(), rule.allows.items()):
            assert set(answers) <= set(walk_key._key().questions[asked].options)
    with pytest.raises(InputError, match="Choose from"):
        walk_key.checked({"pot": "soggy"})
