"""`narrator pack convert` and `pack parity`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import print_json, progress, say

Crop = Annotated[str | None, Option(help="This crop's imported classifier, instead of the backbone.")]


def convert(
    crop: Crop = None,
    int8: Annotated[
        Path | None, Option(help="Make an int8 model to measure, calibrated on this folder's photos.")
    ] = None,
) -> None:
    """Convert an image model for the RK3588's NPU, at fp16. Run it on x86-64 Linux."""
    from grow_narrator.training.npu import approval
    from grow_narrator.training.npu.parity import ModelUnderTest

    converted = approval.convert(ModelUnderTest(open_narrator().chain, crop), int8)
    say(f"Wrote {converted}. It is used once it passes `narrator pack parity`.")


def parity(
    photos: Annotated[list[Path], Argument(help="Folders of photos. They need no labels.", show_default=False)],
    crop: Crop = None,
    count: Annotated[int, Option(min=1, help="How many to compare, drawn at random.")] = 300,
    int8: Annotated[bool, Option("--int8", help="Measure the int8 model.")] = False,
    as_json: options.Json = False,
) -> None:
    """Compare a converted model with the float one: on the NPU if there is one, else in the simulator."""
    from grow_narrator.training.npu.approval import check_parity, shuffled_photos
    from grow_narrator.training.npu.parity import ModelUnderTest

    record, faults = check_parity(
        ModelUnderTest(open_narrator().chain, crop),
        shuffled_photos(photos),
        count,
        "int8" if int8 else "fp16",
        progress,
    )
    if as_json:
        print_json(record.model_dump() | {"faults": faults})
    else:
        for name, value in record.figures.items():
            say(f"{name:<14}{value:>10.6g}")
        say(f"No pass: {'; '.join(faults)}." if faults else f"Passed in the {record.where}.", "bold")
    raise Exit(0 if record.passed else 1)
