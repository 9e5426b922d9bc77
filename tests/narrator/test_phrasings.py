import random
import re
from itertools import product
from typing import get_args

import pytest
from llguidance import LLMatcher

from grow_narrator import Verdict
from grow_narrator.evals.narration.cases import all_verdicts
from grow_narrator.narrator.brief import Tone, phrasings, write_brief
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.grammar import Grammar
from grow_narrator.narrator.questions import Intent, Question


def assert_walks_are_true(checker, brief, walks):
    chance, parts = random.Random(brief.seed), phrasings(brief.facts)
    for _ in range(walks):
        text = " ".join(filter(None, (part.sample(chance) for part in parts)))
        assert checker.check(brief.verdict, text, brief.ask).problems == (), text
        assert 2 <= len(split_sentences(text)) <= 5, text
        assert not re.search(r"[_\[\]|]|  | [,.;]|[,;][,.;]|\. [a-z]|None|%|\b(\w+) \1\b", text), text


@pytest.mark.parametrize("tone", get_args(Tone))
def test_random_walks_through_every_narration_pass_the_checker(catalogue, checker, tone):
    for verdict in all_verdicts(catalogue):
        assert_walks_are_true(checker, write_brief(verdict, catalogue, tone), walks=12)


@pytest.mark.parametrize("intent", get_args(Intent))
def test_random_walks_through_every_answer_pass_the_checker(catalogue, checker, intent):
    tones = random.Random(intent)
    for verdict in all_verdicts(catalogue):
        questions = [Question("?", intent), Question("mealybugs?", intent, "another")]
        questions += [
            Question("webs?", intent, "another" if verdict.reassures else None, raises_a_sign=True),
            Question("?", intent, follows_a_concern=True),
        ]
        if intent == "safety":
            abouts = (None, "another") if verdict.status == "finding" else ("another",)
            questions += [Question("?", intent, about, is_firm_no=True) for about in abouts]
        if conditions := verdict.candidates(catalogue):
            questions.append(Question("mealybugs?", intent, "another", True))
        if len(conditions) > 1 and verdict.relation == "one_of":
            questions.append(Question("?", intent, "one_listed", True))
        for question in questions:
            brief = write_brief(verdict, catalogue, tones.choice(get_args(Tone)), question)
            assert_walks_are_true(checker, brief, walks=2)


def test_every_pair_of_conditions_can_be_narrated(catalogue, checker):
    for pair in product(catalogue.conditions, repeat=2):
        if pair[0] < pair[1]:
            brief = write_brief(Verdict(status="finding", conditions=pair, confidence=0.8), catalogue, "beginner")
            assert_walks_are_true(checker, brief, walks=1)


def test_seeded_mixtures_of_conditions_crops_and_certainty(catalogue, checker):
    chance = random.Random(0)
    for _ in range(3000):
        pool = chance.choice([list(catalogue.conditions), catalogue.members(chance.choice(list(catalogue.families)))])
        conditions = chance.sample(pool, chance.randint(1, min(len(pool), 4)))
        verdict = Verdict(
            status="finding",
            conditions=conditions,
            family=chance.choice([None, catalogue.shared_family(conditions)]),
            crop=chance.choice([None, *catalogue.crops]),
            relation=chance.choice(["one_of", "all_of"]),
            confidence=chance.choice([None, 0.2, 0.6, 0.8, 0.99]),
        )
        question = chance.choice([None, Question("?", chance.choice(get_args(Intent)))])
        assert_walks_are_true(
            checker, write_brief(verdict, catalogue, chance.choice(get_args(Tone)), question), walks=1
        )


def test_a_finding_has_hundreds_of_renderings_and_the_matcher_takes_each(narrator, catalogue):
    tokeniser, chance = narrator.language_model.llama().grammar_tokeniser, random.Random(0)
    for verdict, tone in product(all_verdicts(catalogue), get_args(Tone)):
        brief = write_brief(verdict, catalogue, tone)
        assert verdict.status != "finding" or brief.body.renderings() >= (100 if tone == "brief" else 200)
        matcher = LLMatcher(tokeniser, LLMatcher.grammar_from_lark(brief.body.to_lark()), log_level=0)
        for _ in range(10):
            assert matcher.consume_tokens(tokeniser.tokenize_str(brief.body.sample(chance)))
            assert matcher.is_accepting()
            matcher.reset()
        assert not matcher.consume_tokens(tokeniser.tokenize_str("It has thrips."))


def test_advice_for_one_of_two_opposites_harms_neither(catalogue):
    verdict = Verdict(status="finding", conditions=("overwatering", "underwatering"))
    body = write_brief(verdict, catalogue, "beginner").body.first()
    assert "drooping in wet soil (overwatering) or wilting in dry soil (underwatering)" in body
    assert not any(catalogue.conditions[key].step in body for key in verdict.conditions)
    assert "today" in body


def test_a_fixed_camera_says_only_that_it_sees_no_change(catalogue):
    brief = write_brief(Verdict(status="healthy", camera="tent"), catalogue, "beginner")
    assert "no change" in brief.opening


def test_free_text_in_a_verdict_is_never_repeated(catalogue):
    verdict = Verdict(status="unsupported_crop", crop="{{ thrips }}", plant="thrips", camera="thrips")
    assert "thrips" not in repr(write_brief(verdict, catalogue, "beginner").facts)


def test_notation():
    grammar = Grammar.parse(" Go [ left\n| right [now|later] ] , then stop. ")
    assert grammar.renderings() == 3
    walks = {grammar.sample(random.Random(seed)) for seed in range(30)}
    assert walks == {"Go left, then stop.", "Go right now, then stop.", "Go right later, then stop."}
    with pytest.raises(ValueError, match="Unbalanced"):
        Grammar.parse("[a|b")
