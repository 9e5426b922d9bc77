"""Printing a camera's readings as they come."""

import threading
from typing import TYPE_CHECKING

from grow_narrator.cli.terminal import STATUS_STYLES, print_json, result_line, say

if TYPE_CHECKING:
    from grow_narrator.tent.records import Reading
    from grow_narrator.tent.tent import Tent


class FrameLines:
    """With --json, every frame. Otherwise only what has changed."""

    def __init__(self, tent: "Tent", as_json: bool, with_alerts: bool) -> None:
        self._tent = tent
        self._as_json = as_json
        self._with_alerts = with_alerts
        self._last: dict[int | None, str] = {}
        self._one_at_a_time = threading.Lock()

    def show(self, reading: "Reading") -> None:
        alerts, verdict = self._tent.alerts.of_reading(reading.id), reading.verdict
        with self._one_at_a_time:
            if self._as_json:
                line = result_line(reading.source, verdict, reading.narration) | {
                    "time": reading.time.isoformat(),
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
