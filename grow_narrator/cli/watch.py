"""`narrator watch` and `replay`: reading a camera's frames, and printing each as it comes."""

import threading
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.cameras import Crop
from grow_narrator.cli.options import open_narrator, open_tent
from grow_narrator.cli.terminal import STATUS_STYLES, print_json, progress, result_line, say, warn
from grow_narrator.tent.labels import fixed_alert_text

if TYPE_CHECKING:
    from grow_narrator.tent.records import Reading
    from grow_narrator.tent.tent import Tent


class FrameLines:
    """Prints a camera's readings: every one with --json, and otherwise only changes and alerts."""

    def __init__(self, tent: "Tent", as_json: bool, with_alerts: bool) -> None:
        self._tent = tent
        self._as_json = as_json
        self._with_alerts = with_alerts
        self._last: dict[int | None, str] = {}
        self._one_at_a_time = threading.Lock()

    def show(self, reading: "Reading") -> None:
        alerts, verdict = self._tent.history.alerts.of_reading(reading.id), reading.verdict
        with self._one_at_a_time:
            if self._as_json:
                line = result_line(reading.source, verdict, reading.narration) | {
                    "time": reading.time.isoformat(),
                    "alert": any(alert.kind in ("opened", "widened") for alert in alerts),
                    "id": reading.id,
                }
                notices = [one.model_dump(include={"id", "kind", "fault"}, exclude_none=True) for one in alerts]
                print_json(line | ({"notices": notices} if notices else {}))
                return
            alerts = [alert for alert in alerts if alert.kind != "learning"]
            is_night = verdict.status == "unreadable" and reading.camera_id in self._last
            if alerts or not (is_night or self._last.get(reading.camera_id) == reading.summary):
                self._last[reading.camera_id] = reading.summary
                heading = f"{reading.time:%Y-%m-%d %H:%M}  {verdict.camera}: {reading.summary}"
                say(heading, STATUS_STYLES.get(verdict.status, "bold"))
                for alert in alerts if self._with_alerts else ():
                    say(f"  ALERT {alert.title}", "reverse")
                narration = reading.narration and reading.narration.text
                texts = [fixed_alert_text(alert.kind, alert.fault) or narration for alert in alerts] or [narration]
                for text in filter(None, dict.fromkeys(texts)):
                    say(f"  {text}")


def watch(
    once: Annotated[bool, Option("--once", help="Read each camera now, send any alerts, and stop.")] = False,
    mode: options.Mode = None,
    tone: options.Tone = None,
    as_json: options.Json = False,
) -> None:
    """Read the cameras on their schedules, and alert when something changes."""
    from grow_narrator.host.background import on_ending
    from grow_narrator.host.errors import InputError
    from grow_narrator.server.mqtt.inbound import inbound_jobs
    from grow_narrator.tent.watching.duty import Duty

    narrator = open_narrator(mode=mode, tone=tone)
    tent = narrator.tent
    if not any(camera.settings.is_live for camera in tent.history.cameras.all()):
        raise InputError("There are no cameras to watch", "Add one with `narrator camera add NAME SOURCE`.")
    duty = Duty(tent, narrator.settings.receivers, inbound_jobs, FrameLines(tent, as_json, with_alerts=False).show)
    if once:
        raise Exit(0 if duty.once() else 1)
    stop = threading.Event()
    on_ending(lambda *_: stop.set())
    with duty.in_background(role=None):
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
    from grow_narrator.tent.replay import Replay

    tent = open_tent(mode=mode, tone=tone, model=model, no_cache=no_cache)
    run = Replay(tent, folder, camera, crop, healthy_until.date() if healthy_until else None)
    printer, lines = ReadingPrinter(tent.history.catalogue, as_json), FrameLines(tent, as_json, with_alerts=True)
    for file in progress(run.files, "Replaying"):
        with printer.one_input(str(file.path)):
            reading = run.read(file).model_copy(update={"source": str(file.path)})
            lines.show(
                reading.model_copy(update={"narration": None})
                if no_narration
                else tent.narrations.write_and_store(reading)
            )
    run.confirm()
    warn(f"{len(run.files)} frames. Next: `narrator review`, `narrator history` or `narrator tui`.")
    raise printer.exit()
