"""For the board: `narrator doctor`, `service install`, `pack convert` and `pack parity`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from grow_narrator.cli import options
from grow_narrator.cli.terminal import print_json, progress, say

service = Typer(help="Keep `narrator serve` running under systemd.", no_args_is_help=True)

Crop = Annotated[str | None, Option(help="This crop's imported classifier, instead of the backbone.")]


def doctor(as_json: options.Json = False) -> None:
    """Check the board, models, disk and cameras. The report can be pasted into a bug. Exits 1 on a failure."""
    from grow_narrator.narrator.service.doctor import examine_machine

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


@service.command()
def install(
    host: Annotated[str | None, Option(help="0.0.0.0 opens it to the LAN, with a key.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535)] = None,
    to: Annotated[Path | None, Option(help="Write the unit here instead.")] = None,
) -> None:
    """Write a systemd unit for this installation, and say how to start it."""
    from grow_narrator.narrator.service import systemd
    from grow_narrator.verdicts.host.files import write_text

    target = (to / systemd.NAME if to.is_dir() else to) if to else systemd.default_place()
    write_text(target, systemd.unit(host, port))
    say(f"Wrote {target}. To start it now and at each boot:")
    for command in systemd.commands_to_start():
        say(f"  {command}")


def convert(
    crop: Crop = None,
    int8: Annotated[
        Path | None, Option(help="Make an int8 model to measure, calibrated on this folder's photos.")
    ] = None,
) -> None:
    """Convert an image model for the RK3588's NPU, at fp16. Run it on x86-64 Linux."""
    from grow_narrator.evals.npu import approval
    from grow_narrator.evals.npu.parity import Subject
    from grow_narrator.narrator.service.narrator import Narrator

    say(f"Wrote {approval.convert(Subject(Narrator(), crop), int8)}. It is used once it passes `narrator pack parity`.")


def parity(
    photos: Annotated[list[Path], Argument(help="Folders of photos. They need no labels.", show_default=False)],
    crop: Crop = None,
    count: Annotated[int, Option(min=1, help="How many to compare, drawn at random.")] = 300,
    int8: Annotated[bool, Option("--int8", help="Measure the int8 model.")] = False,
    as_json: options.Json = False,
) -> None:
    """Compare a converted model with the float one: on the NPU if there is one, else in the simulator."""
    from grow_narrator.evals.npu.approval import check_parity, shuffled_photos
    from grow_narrator.evals.npu.parity import Subject
    from grow_narrator.narrator.service.narrator import Narrator

    record, faults = check_parity(
        Subject(Narrator(), crop), shuffled_photos(photos), count, "int8" if int8 else "fp16", progress
    )
    if as_json:
        print_json(record.model_dump() | {"faults": faults})
    else:
        for name, value in record.figures.items():
            say(f"{name:<14}{value:>10.6g}")
        say(f"No pass: {'; '.join(faults)}." if faults else f"Passed in the {record.where}.", "bold")
    raise Exit(0 if record.passed else 1)
