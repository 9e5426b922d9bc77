import json
from typing import get_args
from xml.etree import ElementTree

from grow_narrator import Narrator
from grow_narrator.evals.narration.cases import all_verdicts, seeded_cases
from grow_narrator.evals.narration.reports import as_junit
from grow_narrator.evals.narration.suite import reading_grade, run_suite
from grow_narrator.narrator import brief
from grow_narrator.narrator.guided import decoding
from grow_narrator.verdicts.verdict import Status


def test_the_cases_cover_every_status_condition_and_family(catalogue):
    verdicts = all_verdicts(catalogue)
    assert {verdict.status for verdict in verdicts} == set(get_args(Status))
    assert {key for verdict in verdicts for key in verdict.conditions} == set(catalogue.conditions)
    assert {verdict.family for verdict in verdicts} == {None, *catalogue.families}


def test_a_planted_bad_phrasing_fails_the_suite(catalogue, monkeypatch):
    real = brief.render
    monkeypatch.setattr(brief, "render", lambda *a, **k: real(*a, **k).replace("For now,", "It is not thrips, so"))
    run = run_suite(Narrator(mode="plain"), seeded_cases(catalogue, 60, questions=False))
    assert not run.passed
    assert "thrips" in ElementTree.fromstring(as_junit(run)).find("testcase/failure").get("message")


def test_a_lying_back_end_fails_the_suite_though_nothing_false_is_shown(narrator, catalogue, monkeypatch):
    monkeypatch.setattr(decoding, "guided_body", lambda *_: decoding.GuidedBody("It may be mealybugs.", ()))
    summary = run_suite(narrator, seeded_cases(catalogue, 6)).summary()
    assert not summary["passed"]
    assert summary["rules"]["foreign_name"] == {"stopped": 6, "shown": 0}


def test_the_command_runs_own_cases_and_diffs_wording(cli, tmp_path, blight):
    baseline, junit = tmp_path / "baseline.json", tmp_path / "junit.xml"
    command = ("eval", "--count", 3, "--cases", "-", "--json")
    own = [{"verdict": blight, "ask": "is it thrips?"}]
    first = cli(*command, "--write-baseline", baseline, "--junit", junit, stdin=own)
    assert (first.returncode, first.lines[0]["cases"], first.lines[0]["fallback_rate"]) == (0, 4, 0)
    assert ElementTree.parse(junit).getroot().get("failures") == "0"
    wording = json.loads(baseline.read_text())
    name = next(iter(wording))
    baseline.write_text(json.dumps({name: "Old words."}))
    changed = cli(*command, "--baseline", baseline, stdin=own).lines[0]["wording"]["changed"]
    assert "- Old words." in changed[name]


def test_a_missing_model_is_an_error_and_not_a_pass(cli):
    assert cli("eval", "--count", 1, "--model", "/no/such.gguf").returncode == 2


def test_the_naive_prompt_is_measured(narrator, catalogue):
    summary = run_suite(narrator, seeded_cases(catalogue, 2), naive=True).summary()
    assert summary["violations_before_checker"] > summary["violations_after_checker"] == 0


def test_reading_grade_orders_texts():
    assert (
        reading_grade("The cat sat. It is red.")
        < 2
        < 12
        < reading_grade("Interveinal discoloration indicates immobility.")
    )
