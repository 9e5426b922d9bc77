"""`narrator eval`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import print_json, progress, say


def evaluate(
    count: Annotated[int, Option(min=0, help="How many built-in cases to run.")] = 120,
    everything: Annotated[bool, Option("--all", help="Run every built-in case.")] = False,
    seed: Annotated[int, Option(help="Which slice of them, or which edits of a time-lapse.")] = 0,
    no_questions: Annotated[bool, Option("--no-questions", help="Use only narrations.")] = False,
    cases: Annotated[
        str | None, Option(help='Your own cases too: lines of verdicts, or of {"verdict", "ask"}.')
    ] = None,
    time_lapses: Annotated[
        list[str] | None,
        Option(
            "--time-lapse", help="Run the camera suite instead, on this FOLDER or FOLDER@FIRST..LAST of well plants."
        ),
    ] = None,
    naive: Annotated[bool, Option("--naive", help="Measure a naive prompt instead of one of our modes.")] = False,
    baseline: Annotated[
        Path | None, Option(help="Compare the wording with this baseline, not the shipped one.")
    ] = None,
    write_baseline: Annotated[Path | None, Option(help="Save this run's wording as a baseline.")] = None,
    junit: Annotated[Path | None, Option(help="Also write JUnit XML here.")] = None,
    judge: Annotated[str | None, Option(help="Compare with random walks of the grammar, under this model.")] = None,
    mode: options.Mode = None,
    model: options.Model = None,
    server: options.Server = None,
    as_json: Annotated[bool, Option("--json", help="Print the whole report as JSON.")] = False,
) -> None:
    """Run the narration regression suite. Exits 1 on any violation."""
    if time_lapses:
        raise Exit(0 if _evaluate_cameras(time_lapses, seed, as_json) else 1)

    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.evals.narration import reports
    from grow_narrator.evals.narration.cases import Case, seeded_cases
    from grow_narrator.evals.narration.suite import run_suite
    from grow_narrator.host.errors import InputError
    from grow_narrator.host.files import write_text
    from grow_narrator.narrator.backends.model_files import DEFAULT_MODEL

    narrator = open_narrator(mode="free" if naive else mode, model=model, server_url=server, no_cache=True)
    chosen = seeded_cases(narrator.catalogue, None if everything else count, seed, questions=not no_questions)
    for entry in read_entries(cases) if cases else ():
        try:
            chosen.append(Case(narrator.parse(entry.verdict()), narrator.settings.tone, entry.text("ask")))
        except InputError as error:
            raise InputError(f"{entry.source}: {error.cause}", error.next_step) from error
    if not chosen:
        raise InputError("There are no cases to run", "Raise --count, or give --cases.")
    is_default = (narrator.settings.wanted_mode, narrator.settings.model) == ("guided", DEFAULT_MODEL)
    wording = reports.read_baseline(baseline or reports.SHIPPED_BASELINE) if baseline or is_default else None

    run = run_suite(narrator, progress(chosen, "Narrating"), naive=naive)
    extras: dict[str, Any] = {} if wording is None else {"wording": reports.compare_wording(run, wording)}
    if judge:
        from grow_narrator.evals.narration.fluency import against_random_walks

        extras["fluency"] = against_random_walks(run, narrator, judge)
    if as_json:
        print_json(reports.as_json(run, extras))
    else:
        for line in reports.as_text(run, extras):
            say(line)
    if junit:
        write_text(junit, reports.as_junit(run))
    if write_baseline:
        write_text(write_baseline, reports.as_baseline(run))
    raise Exit(0 if run.passed else 1)


def _evaluate_cameras(time_lapses: list[str], seed: int, as_json: bool) -> bool:
    from grow_narrator.evals.cameras import report
    from grow_narrator.evals.cameras.results import Result
    from grow_narrator.evals.cameras.suite import TimeLapse, run_scenarios

    narrator, results = open_narrator(), list[Result]()
    for lapse in progress(list(map(TimeLapse.parse, time_lapses)), "Time-lapses"):
        results += run_scenarios(lapse, narrator.chain, narrator.catalogue, seed)
    figures = report.as_json(results)
    if as_json:
        print_json(figures)
    else:
        for line in report.as_text(figures):
            say(line)
    return bool(figures["passed"])
