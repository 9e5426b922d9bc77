"""`narrator doctor`."""

from dataclasses import asdict

from typer import Exit

from grow_narrator.cli import options
from grow_narrator.cli.terminal import print_json, say


def doctor(as_json: options.Json = False) -> None:
    """Check the board, models, disk and cameras. The report can be pasted into a bug. Exits 1 on a failure."""
    from grow_narrator.app.doctor import examine_machine

    failed = False
    for finding in examine_machine():
        failed |= finding.outcome == "fail"
        if as_json:
            print_json(asdict(finding))
            continue
        say(
            f"{finding.outcome.upper():<5}{finding.check}: {finding.detail}",
            {"warn": "yellow", "fail": "red"}.get(finding.outcome),
        )
        if finding.fix:
            say(f"     Fix: {finding.fix}")
    raise Exit(int(failed))
