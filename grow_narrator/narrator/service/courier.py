"""Delivering recorded alerts: at least once to each channel, in order, however long the receiver is away."""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from grow_narrator.narrator.service.tent import Tent
from grow_narrator.narrator.tent.notifiers import Notice, send_to_ntfy, send_to_webhook
from grow_narrator.narrator.tent.records import Alert
from grow_narrator.verdicts.host.errors import InputError, NarratorError

Send = Callable[[Notice], None]

TICK_SECONDS = 1
LONGEST_WAIT_SECONDS = 300

log = logging.getLogger(__name__)


def log_notice(notice: Notice) -> None:
    log.warning("ALERT %s. %s [%s]", notice.alert.title, notice.text, notice.alert.id)


class Courier:
    def __init__(self, tent: Tent, more_channels: Mapping[str, Send] | None = None) -> None:
        self._tent = tent
        self._channels: dict[str, Send] = {"log": log_notice, **(more_channels or {})}
        self._backoff: dict[str, tuple[float, float]] = {}
        settings = tent.narrator.settings
        if settings.ntfy_url:
            token = settings.ntfy_token.get_secret_value() if settings.ntfy_token else None
            self._channels["ntfy"] = partial(send_to_ntfy, settings.ntfy_url.get_secret_value(), token)
        if settings.webhook_url:
            self._channels["webhook"] = partial(send_to_webhook, settings.webhook_url.get_secret_value())

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            self.deliver()

    def deliver(self) -> None:
        for channel, send in self._channels.items():
            retry_at, wait = self._backoff.get(channel, (0, TICK_SECONDS))
            if time.monotonic() < retry_at:
                continue
            try:
                for alert in self._tent.alerts.undelivered(channel):
                    if not self._tent.history.cameras.get(alert.camera_id).state.is_snoozed(time.time()):
                        send(self._notice(alert))
                        self._tent.alerts.mark_delivered(alert, channel)
                self._backoff.pop(channel, None)
            except Exception as error:  # Whatever goes wrong, the alert is still owed.
                if channel not in self._backoff:
                    cause = error if isinstance(error, NarratorError) else type(error).__name__
                    log.warning("An alert is waiting for %s. %s", channel, cause)
                self._backoff[channel] = time.monotonic() + wait, min(2 * wait, LONGEST_WAIT_SECONDS)

    def _notice(self, alert: Alert) -> Notice:
        reading, jpeg = self._tent.history.reading(alert.reading_id), None
        with suppress(InputError):
            jpeg = self._tent.pictures.jpeg(reading.id, "marked")
        prose = self._tent.narrated(reading).narration
        return Notice(alert, reading, prose.text if prose else "", jpeg)
