"""`narrator bench`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import print_json, say


class Section(StrEnum):
    """The benchmark's sections. Each member is named after a module in bench/."""

    narration = "narration"
    every_kind = "every-kind"
    formats = "formats"
    photos = "photos"
    start_up = "start-up"
    verdicts = "verdicts"
    features = "features"
    frames = "frames"
    endurance = "endurance"
    packs = "packs"
    server = "server"
    memory = "memory"
    tui = "tui"


def bench(
    sections: Annotated[list[Section] | None, Argument(help="All of them, if left out.", show_default=False)] = None,
    rounds: Annotated[int, Option(min=1, max=100, help="Timed rounds of each comparison.")] = 12,
    large: Annotated[bool, Option("--large", help="1,000 photos, 10,000 verdicts and five years of history.")] = False,
    quick: Annotated[bool, Option("--quick", help="The smallest inputs, for a rough first look.")] = False,
    photo: Annotated[Path | None, Option(help="Time this photo, at each size, instead of a pattern.")] = None,
    labelled: Annotated[Path | None, Option(help="Labelled tomato photos, for timing packs.")] = None,
    tone: options.Tone = None,
    model: options.Model = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Time the product beside the usual way of doing the same job. Figures are medians."""
    from grow_narrator.bench.timing import run_section

    flags: dict[str, Any] = {"mode": "guided", "tone": tone, "model": model}
    settings = open_narrator(**flags).settings
    everything: dict[str, Any] = {"model": settings.model, "threads": settings.threads}
    for section in sections or Section:
        figures = run_section(
            section.name, flags, rounds=rounds, large=large, quick=quick, photo=photo, labelled=labelled
        )
        everything |= figures
        if not as_json:
            say(f"{section.value}: {settings.model}, {settings.threads} threads", "bold")
            for name, row in figures.items():
                say(f"  {name}: {', '.join(f'{key} {value}' for key, value in row.items())}".replace("_", " "))
    if as_json:
        print_json(everything)
