import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grow_narrator import NarratorError, Verdict
from grow_narrator.evals.narration.cases import all_verdicts
from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.verdicts.ladder import Ladder

MARGIN = {"calcium_deficiency", "potassium_deficiency", "phosphorus_deficiency"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"status": "finding", "conditions": ["late_blite"]}, "conditions: 'late_blite' is unknown.*'late_blight'"),
        ({"status": "finding", "conditions": ["bud rot"]}, "conditions: .*'botrytis'"),
        ({"status": "healthy", "conditions": ["thrips"]}, "conditions: only the status 'finding'"),
        ({"status": "healthy", "condition": ["thrips"]}, "condition: no such field.*'conditions'"),
        ({"status": "finding"}, "conditions: a finding needs"),
        ({"status": "finding", "conditions": ["thrips", "Thrips"]}, "conditions: .*twice"),
        ({"status": "finding", "conditions": ["iron_deficiency"], "family": "blights"}, "family: .*'interveinal_"),
        ({"status": "finding", "family": "margin_necrosys"}, "family: .*'margin_necrosis'"),
        ({"status": "helthy"}, "status: .*'healthy'"),
        ({"status": "healthy", "confidence": 81}, "confidence:"),
        ({"status": "healthy", "confidence": float("nan")}, "confidence:"),
        ({"status": "healthy", "reason": "blurred"}, "reason: only"),
        ({"status": "healthy", "version": 2}, "version:"),
        ([], "JSON object"),
    ],
)
def test_a_bad_verdict_is_refused_by_field(fields, message):
    with pytest.raises(NarratorError, match=message):
        Verdict.parse(fields)


def test_case_and_spacing_do_not_matter():
    verdict = Verdict.parse({"status": "Finding", "crop": "Bell Pepper", "conditions": ["Bacterial spot"]})
    assert (verdict.status, verdict.crop, verdict.conditions) == ("finding", "pepper", ("bacterial_spot",))


def test_a_family_alone_stands_for_its_members(catalogue):
    assert set(Verdict(status="finding", family="margin_necrosis").candidates(catalogue)) == MARGIN


def test_the_published_schema_is_current_and_fits_every_verdict(catalogue):
    schema = json.loads((Path(__file__).parents[2] / "docs/verdict.schema.json").read_text())
    assert schema == Verdict.json_schema()
    validator = jsonschema.Draft202012Validator(schema)
    for verdict in all_verdicts(catalogue):
        validator.validate(verdict.to_json())
        assert Verdict.parse(verdict.to_json()) == verdict
    assert not validator.is_valid({"status": "healthy", "conditions": ["thrips"]})
    assert not validator.is_valid({"status": "finding"})


@pytest.mark.parametrize(
    ("scores", "status", "conditions"),
    [
        ({"calcium_deficiency": 0.9, "potassium_deficiency": 0.1}, "finding", MARGIN),
        ({"calcium_deficiency": 0.9, "iron_deficiency": 0.1}, "finding", {"calcium_deficiency"}),
        ({"calcium_deficiency": 0.5, "iron_deficiency": 0.45}, "worth_your_eyes", set()),
        ({"thrips": 0.5, "calcium_deficiency": 0.45}, "finding", {"thrips", *MARGIN}),
        ({"thrips": 0.9, "aphids": 0.05, "healthy": 0.05}, "finding", {"thrips"}),
        ({"thrips": 0.5, "aphids": 0.45, "healthy": 0.05}, "finding", {"thrips", "aphids"}),
        ({"healthy": 0.95, "thrips": 0.05}, "healthy", set()),
        ({"healthy": 0.6, "thrips": 0.4}, "worth_your_eyes", set()),
        ({"healthy": 0.9, "thrips": 0.9}, "worth_your_eyes", set()),
        ({"thrips": 0.2}, "worth_your_eyes", set()),
        ({"thrips": 0, "healthy": 0}, "worth_your_eyes", set()),
    ],
)
def test_scores_climb_the_ladder(scores, status, conditions):
    verdict = Verdict.from_scores(scores, crop="cannabis")
    assert (verdict.status, set(verdict.conditions), verdict.crop) == (status, conditions, "cannabis")


@pytest.mark.parametrize("scores", [{}, {"thrips": -2.0}, {"thrips": 4.0}, {"thrips": float("nan")}, {"trips": 1.0}])
def test_scores_that_are_not_probabilities_of_known_classes_are_refused(scores):
    with pytest.raises(NarratorError, match="Invalid scores"):
        Verdict.from_scores(scores)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.dictionaries(st.sampled_from(["healthy", *built_in_catalogue().conditions]), st.floats(0, 1), min_size=1))
def test_a_finding_always_holds_a_top_class(scores):
    verdict = Verdict.from_scores(scores)
    named = verdict.conditions or (["healthy"] if verdict.status == "healthy" else scores)
    assert max(scores.get(label, 0) for label in named) == pytest.approx(max(scores.values()))


def test_lean_moves_the_middle_grade():
    def statuses(healthy):
        scores = {"healthy": healthy, "thrips": 1 - healthy}
        leans = ("fewer_misses", "balanced", "fewer_false_alarms")
        return [Verdict.from_scores(scores, ladder=Ladder().leaning(lean)).status for lean in leans]

    assert statuses(0.85) == ["worth_your_eyes", "healthy", "healthy"]
    assert statuses(0.7) == ["worth_your_eyes", "worth_your_eyes", "healthy"]
