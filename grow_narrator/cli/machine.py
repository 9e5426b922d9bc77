"""`narrator doctor` and `service`: checking this machine, and setting it up to keep serving."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from grow_narrator.cli import options
from grow_narrator.cli.terminal import print_json, say

app = Typer(help="Keep `narrator serve` running under systemd.", no_args_is_help=True)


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


@app.command()
def install(
    host: Annotated[str | None, Option(help="0.0.0.0 opens it to the LAN, with a key.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535)] = None,
    to: Annotated[Path | None, Option(help="Write the unit here instead.")] = None,
) -> None:
    """Write a systemd unit for this installation, and say how to start it."""
    from grow_narrator.app import systemd
    from grow_narrator.host.files import write_text

    target = (to / systemd.NAME if to.is_dir() else to) if to else systemd.default_place()
    write_text(target, systemd.unit(host, port))
    say(f"Wrote {target}. To start it now and at each boot:")
    for command in systemd.commands_to_start():
        say(f"  {command}")
