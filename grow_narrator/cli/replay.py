"""`narrator replay`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grow_narrator.cli import options
from grow_narrator.cli.cameras import Crop
from grow_narrator.cli.frame_lines import FrameLines
from grow_narrator.cli.opening import open_tent
from grow_narrator.cli.terminal import progress, warn


def replay(
    folder: Annotated[Path, Argument(help="A folder of frames from one fixed camera.", show_default=False)],
    camera: Annotated[str, Option(help="The name to keep its history under.", show_default=False)],
    crop: Crop = None,
    healthy_until: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Confirm that the plants look well at the end of this day.")
    ] = None,
    no_narration: Annotated[bool, Option("--no-narration", help="Give only the verdicts.")] = False,
    mode: options.Mode = None,
    tone: options.Tone = None,
    model: options.Model = None,
    no_cache: options.NoCache = False,
    as_json: options.Json = False,
) -> None:
    """Run a time-lapse through the same code as a live camera."""
    from grow_narrator.cli.readings import ReadingPrinter
    from grow_narrator.tent.replay import Replay

    tent = open_tent(mode=mode, tone=tone, model=model, no_cache=no_cache)
    run = Replay(tent, folder, camera, crop, healthy_until.date() if healthy_until else None)
    printer, lines = ReadingPrinter(tent.narrator.catalogue, as_json), FrameLines(tent, as_json, with_alerts=True)
    for file in progress(run.files, "Replaying"):
        with printer.one_input(str(file.path)):
            reading = run.read(file).model_copy(update={"source": str(file.path)})
            lines.show(reading.model_copy(update={"narration": None}) if no_narration else tent.narrated(reading))
    run.confirm()
    warn(f"{len(run.files)} frames. Next: `narrator review`, `narrator history` or `narrator tui`.")
    raise printer.exit()
