"""Delivering recorded alerts: at least once to each channel, in order, however long the receiver is away."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from grow_narrator.host.errors import InputError, NarratorError, NetworkError, RefusedError
from grow_narrator.tent.alerts.channels import Channel
from grow_narrator.tent.alerts.notifiers import Notice
from grow_narrator.tent.labels import fixed_alert_text
from grow_narrator.tent.records import Alert
from grow_narrator.tent.tent import Tent

TICK_SECONDS = 1
LONGEST_WAIT_SECONDS = 300
_OUTDATES = {"opened": "cleared", "fault": "fault_cleared"}
"""For each kind of alarm, the kind of earlier all-clear that it makes out of date."""

log = logging.getLogger(__name__)


class Courier:
    """Delivers the alerts of one channel. Each channel has its own, so a receiver that hangs delays no other."""

    def __init__(self, tent: Tent, name: str, send: Callable[[Notice], None]) -> None:
        self.name = name
        self.trouble: str | None = None
        """Why alerts are waiting."""
        self._tent = tent
        self._send = send

    def run(self, stop: threading.Event) -> None:
        retry_at, wait, tried = 0.0, TICK_SECONDS, set[str]()
        while not stop.wait(TICK_SECONDS):
            # Back off after a failure, but try at once if the waiting alerts change, so a new one is not delayed.
            if self.trouble and time.monotonic() < retry_at and self._due_ids() == tried:
                continue
            tried = set(self.deliver(stop))
            wait = min(2 * wait, LONGEST_WAIT_SECONDS) if self.trouble else TICK_SECONDS
            retry_at = time.monotonic() + wait

    def deliver(self, stop: threading.Event | None = None) -> list[str]:
        """Try each undelivered alert once, oldest first, and return the ids of those that are still undelivered."""
        waiting: list[Alert] = []
        cause, is_away = "", False
        for alert in self._due():
            if is_away or (stop and stop.is_set()):
                waiting.append(alert)
                continue
            try:
                self._send(self._notice(alert))
                waiting = self._mark_delivered(alert, waiting)
            except Exception as error:  # After any failure the alert stays queued, to be tried again.
                waiting.append(alert)
                cause = str(error) if isinstance(error, NarratorError) else f"It failed with {type(error).__name__}."
                is_away = isinstance(error, NetworkError) and not isinstance(error, RefusedError)
        count = "An alert is" if len(waiting) == 1 else f"{len(waiting)} alerts are"
        trouble = f"{count} waiting for {self.name}. {cause}" if waiting and cause else None
        if trouble and trouble != self.trouble:
            log.warning("%s", trouble)
        self.trouble = trouble
        return [alert.id for alert in waiting]

    def _mark_delivered(self, delivered: Alert, waiting: list[Alert]) -> list[Alert]:
        """Mark an alert as delivered, and return the alerts that are still waiting.

        An earlier all-clear from the same camera is dropped, since it would mislead if it arrived after this alarm.
        """
        outdated = [
            one for one in waiting if one.camera_id == delivered.camera_id and one.kind == _OUTDATES.get(delivered.kind)
        ]
        self._tent.history.alerts.remove_from_outbox([delivered, *outdated], self.name)
        return [one for one in waiting if one not in outdated]

    def _due(self) -> list[Alert]:
        return self._tent.history.alerts.due(self.name, time.time())

    def _due_ids(self) -> set[str]:
        return {alert.id for alert in self._due()}

    def _notice(self, alert: Alert) -> Notice:
        """The alert with its text and picture. It does not wait for the language model, which may be busy or broken."""
        reading, jpeg = self._tent.narrations.without_waiting(self._tent.history.readings.get(alert.reading_id)), None
        with suppress(InputError):
            jpeg = self._tent.pictures.jpeg(reading.id, "marked")
        text = fixed_alert_text(alert.kind, alert.fault) or (reading.narration.text if reading.narration else "")
        return Notice(alert, text, reading.verdict, jpeg)


def couriers(tent: Tent, channels: Mapping[str, Channel]) -> list[Courier]:
    """One courier for the log, and one for each channel."""
    return [Courier(tent, "log", _log_notice), *(Courier(tent, name, one.send) for name, one in channels.items())]


def _log_notice(notice: Notice) -> None:
    log.warning("ALERT %s. %s [%s]", notice.alert.title, notice.text, notice.alert.id)
