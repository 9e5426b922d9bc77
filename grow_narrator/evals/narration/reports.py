"""A suite run as JSON, JUnit XML and text, and its wording against a baseline."""

import difflib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pydantic import TypeAdapter, ValidationError

from grow_narrator.evals.narration.suite import SuiteRun
from grow_narrator.host.errors import InputError
from grow_narrator.host.user_text import read_text
from grow_narrator.narrator.checking.wording import split_sentences

SHIPPED_BASELINE = Path(__file__).with_name("baseline.json")


def as_baseline(run: SuiteRun) -> str:
    return json.dumps({one.case.name: one.narration.text for one in run.results}, indent=1, ensure_ascii=False) + "\n"


def read_baseline(path: Path) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(f"{path} is not a baseline of wording", "Make one with --write-baseline.") from error


def compare_wording(run: SuiteRun, baseline: dict[str, str]) -> dict[str, Any]:
    pairs = {
        one.case.name: (baseline[one.case.name], one.narration.text) for one in run.results if one.case.name in baseline
    }
    changed = {
        name: [line for line in difflib.ndiff(split_sentences(old), split_sentences(new)) if line[0] in "+-"]
        for name, (old, new) in pairs.items()
        if old != new
    }
    return {"compared": len(pairs), "changed": changed}


def as_json(run: SuiteRun, extras: dict[str, Any]) -> dict[str, Any]:
    results = [
        {
            "verdict": one.case.verdict.to_json(),
            "tone": one.case.tone,
            "ask": one.case.ask,
            "narration": one.narration.to_json(),
        }
        | {"stopped": list(map(str, one.narration.rejected)), "shown": list(map(str, one.shown))}
        for one in run.results
    ]
    return run.summary() | extras | {"results": results}


def as_junit(run: SuiteRun) -> str:
    checks = [(one.case.name, one.narration.seconds, "; ".join(map(str, run.violations(one)))) for one in run.results]
    checks.append(("fallback rate", 0, f"{run.fallback_rate:.1%} fell back" if run.too_many_fallbacks else ""))
    failures = sum(bool(failure) for *_, failure in checks)
    suite = ElementTree.Element(
        "testsuite", name=f"narrator eval ({run.mode})", tests=str(len(checks)), failures=str(failures)
    )
    for name, seconds, failure in checks:
        case = ElementTree.SubElement(suite, "testcase", classname=run.mode, name=name, time=f"{seconds:.3f}")
        if failure:
            ElementTree.SubElement(case, "failure", message="".join(filter(str.isprintable, failure)))
    return ElementTree.tostring(suite, encoding="unicode", xml_declaration=True)


def as_text(run: SuiteRun, extras: dict[str, Any]) -> Iterator[str]:
    if wording := extras.get("wording"):
        for name, lines in list(wording["changed"].items())[:10]:
            yield from (name, *(f"  {line}" for line in lines))
        yield f"Wording: {len(wording['changed'])} of {wording['compared']} texts differ from the baseline."
    for one in run.results:
        yield from (f"VIOLATION {problem} in {one.case.name}" for problem in run.violations(one))
    summary = run.summary()
    yield f"{'rule':<24}{'stopped':>8}{'shown':>8}"
    yield from (
        f"{rule:<24}{counts['stopped']:>8}{counts['shown']:>8}" for rule, counts in summary.pop("rules").items()
    )
    passed = summary.pop("passed")
    yield from (f"{name.replace('_', ' ')}: {value}" for name, value in (summary | extras.get("fluency", {})).items())
    yield "PASS" if passed else "FAIL" + (": too many fallbacks" if run.too_many_fallbacks else "")
