"""`narrator watch` and `narrator replay`."""

import signal
import threading
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.cameras import Crop, open_tent
from grow_narrator.cli.terminal import STATUS_STYLES, print_json, progress, say, warn

if TYPE_CHECKING:
    from grow_narrator.narrator.service.tent import Tent
    from grow_narrator.narrator.tent.records import Reading


def watch(
    once: Annotated[bool, Option("--once", help="Read each camera now, send any alerts, and stop.")] = False,
    mode: options.Mode = None,
    tone: options.Tone = None,
    as_json: options.Json = False,
) -> None:
    """Read the cameras on their schedules, and alert when something changes."""
    from grow_narrator.narrator.service.background import watching
    from grow_narrator.narrator.service.courier import Courier
    from grow_narrator.narrator.service.watcher import Watcher
    from grow_narrator.verdicts.host.errors import InputError

    tent = open_tent(mode=mode, tone=tone)
    if not any(camera.settings.is_live for camera in tent.history.cameras()):
        raise InputError("There are no cameras to watch", "Add one with `narrator camera add NAME SOURCE`.")
    watcher = Watcher(tent, _Lines(tent, as_json, with_alerts=False).show)
    if once:
        all_read = watcher.once()
        Courier(tent).deliver()
        raise Exit(0 if all_read else 1)
    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    with watching(tent, watcher, "watch"):
        stop.wait()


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
    from grow_narrator.narrator.service.replay import Replay

    tent = open_tent(mode=mode, tone=tone, model=model, cache=False if no_cache else None)
    run = Replay(tent, folder, camera, crop, healthy_until.date() if healthy_until else None)
    printer, lines = ReadingPrinter(tent.narrator.catalogue, as_json), _Lines(tent, as_json, with_alerts=True)
    for file in progress(run.files, "Replaying"):
        with printer.one_input(str(file.path)):
            reading = run.read(file).model_copy(update={"source": str(file.path)})
            lines.show(reading.model_copy(update={"narration": None}) if no_narration else tent.narrated(reading))
    run.confirm()
    warn(f"{len(run.files)} frames. Next: `narrator review`, `narrator history` or `narrator tui`.")
    raise printer.exit()


class _Lines:
    """With --json, every frame. Otherwise only what has changed."""

    def __init__(self, tent: "Tent", as_json: bool, with_alerts: bool) -> None:
        self._tent = tent
        self._as_json = as_json
        self._with_alerts = with_alerts
        self._last: dict[int | None, str] = {}
        self._one_at_a_time = threading.Lock()

    def show(self, reading: "Reading") -> None:
        alerts, verdict = self._tent.episodes.alerts_of(reading.id), reading.verdict
        with self._one_at_a_time:
            if self._as_json:
                line = {
                    "source": reading.source,
                    "time": reading.time.isoformat(),
                    "verdict": verdict.to_json(),
                    "narration": reading.narration and reading.narration.to_json(),
                    "alert": any(alert.kind in ("opened", "widened") for alert in alerts),
                    "id": reading.id,
                }
                print_json(line | ({"notices": [{"id": one.id, "kind": one.kind} for one in alerts]} if alerts else {}))
                return
            alerts = [alert for alert in alerts if alert.kind != "learning"]
            is_night = verdict.status == "unreadable" and reading.camera_id in self._last
            if alerts or not (is_night or self._last.get(reading.camera_id) == reading.summary):
                self._last[reading.camera_id] = reading.summary
                heading = f"{reading.time:%Y-%m-%d %H:%M}  {verdict.camera}: {reading.summary}"
                say(heading, STATUS_STYLES.get(verdict.status, "bold"))
                for alert in alerts if self._with_alerts else ():
                    say(f"  ALERT {alert.title}", "reverse")
                if reading.narration:
                    say(f"  {reading.narration.text}")
