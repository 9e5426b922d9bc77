"""`narrator watch`."""

import threading
from typing import Annotated

from typer import Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.frame_lines import FrameLines
from grow_narrator.cli.opening import open_tent


def watch(
    once: Annotated[bool, Option("--once", help="Read each camera now, send any alerts, and stop.")] = False,
    mode: options.Mode = None,
    tone: options.Tone = None,
    as_json: options.Json = False,
) -> None:
    """Read the cameras on their schedules, and alert when something changes."""
    from grow_narrator.host.background import on_ending
    from grow_narrator.host.errors import InputError
    from grow_narrator.tent.watching.duty import Duty

    tent = open_tent(mode=mode, tone=tone)
    if not any(camera.settings.is_live for camera in tent.history.cameras.all()):
        raise InputError("There are no cameras to watch", "Add one with `narrator camera add NAME SOURCE`.")
    duty = Duty(tent, FrameLines(tent, as_json, with_alerts=False).show)
    if once:
        raise Exit(0 if duty.once() else 1)
    stop = threading.Event()
    on_ending(lambda *_: stop.set())
    with duty.kept(role=None):
        stop.wait()
