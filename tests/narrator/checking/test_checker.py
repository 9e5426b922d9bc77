import json
from pathlib import Path

import pytest

from grow_narrator import NarratorError, Verdict
from grow_narrator.narrator.checking.support import left_out, unsupported

NOTHING_NAMED = Verdict(status="worth_your_eyes")


def lines_of(name):
    return (Path(__file__).parents[2] / "data" / name).read_text().splitlines()[1:]


def claim_cases():
    for line in lines_of("claims.txt"):
        if line.startswith("["):
            subject = json.loads(line)
        else:
            yield pytest.param(subject, *line.split(" | "), id=line)


@pytest.mark.parametrize("line", lines_of("wordings.txt"))
def test_kinds_of_wording(checker, line):
    ids, text = line.split(" | ")
    assert set(checker.check(NOTHING_NAMED, text).foreign) == set(ids.split()) - {"-"}


@pytest.mark.parametrize(("subject", "rule", "text"), list(claim_cases()))
def test_kinds_of_claim(checker, subject, rule, text):
    verdict, *ask = subject
    rules = {problem.rule for problem in checker.check(Verdict.parse(verdict), text, *ask).problems}
    assert rule in rules or (rule == "ok" and not rules)


def test_the_mentions_set(checker, cases):
    flagged = [
        (bool(case["names"]), bool(checker.check(NOTHING_NAMED, case["text"]).foreign))
        for case in cases("mentions.jsonl")
    ]
    named, clean = ([flag for names, flag in flagged if names == wanted] for wanted in (True, False))
    assert sum(named) >= 0.97 * len(named)
    assert sum(clean) <= 0.03 * len(clean)


def test_the_narrations_set(checker, cases):
    for case in cases("narrations.jsonl"):
        assert checker.check(Verdict.parse(case["verdict"]), case["text"]).ok == case["ok"], case


def test_every_name_alias_and_remedy_is_found(checker, catalogue):
    for key, entry in catalogue.conditions.items():
        for term in (entry.name, *entry.aliases, *entry.remedies):
            report = checker.check(NOTHING_NAMED, f"Maybe {term.upper()}.")
            assert key in report.foreign or (key == "nutrient_deficiency" and not report.ok), term


@pytest.mark.parametrize("disguise", ["thr\u200bips", "**thrips**", "thr\u0456ps", "thríps", "spider_mites"])
def test_a_disguised_name_is_found(checker, disguise):
    assert checker.check(NOTHING_NAMED, f"It may be {disguise}.").foreign


def test_an_everyday_word_is_not_reported_by_id_but_still_fails(checker):
    report = checker.check(NOTHING_NAMED, "Slugs have moved in overnight again.")
    assert not report.ok


def test_a_text_past_the_limit_is_refused(checker):
    with pytest.raises(NarratorError, match="limit is 5,000"):
        checker.check(NOTHING_NAMED, "a " * 5000)


FACTS = [
    "Look for oily patches.",
    "Bag a leaf overnight; if that confirms it, pull up the plant.",
    "Keep the foliage dry, starting today.",
]


@pytest.mark.parametrize(
    ("sentence", "supported"),
    [
        ("Try to keep the leaves dry from today.", True),
        ("Do not keep the foliage dry.", False),
        ("Keep the foliage dry and add compost.", False),
        ("Pull up the plant.", False),
        ("Look for oily patches, which would mean problem A.", False),
        ("Tell them apart by looking for oily patches.", False),
    ],
)
def test_free_prose_must_rest_on_the_brief(sentence, supported):
    assert (not list(unsupported(sentence, FACTS))) == supported


def test_free_prose_may_not_drop_the_urgency():
    start = "Check for oily patches. Bag a leaf overnight, and if that confirms it, pull it up. Keep the leaves dry"
    assert not list(left_out(f"{start} today.", FACTS))
    assert [problem.detail for problem in left_out(f"{start}.", FACTS)] == FACTS[2:]
