"""The channels that the settings name, and trying each of them."""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, Protocol

from grow_narrator.app.settings import Settings, secret_text
from grow_narrator.host.errors import NarratorError
from grow_narrator.tent.alerts.notifiers import HttpReceiver, Notice, Ntfy, Webhook
from grow_narrator.tent.records import Alert
from grow_narrator.tent.store.readings import now


class Channel(Protocol):
    def send(self, notice: Notice) -> None:
        """Return only once the receiver has accepted it. RefusedError means that other alerts may still pass."""

    def check_address(self) -> None:
        """Raise if the settings alone show that no alert can arrive."""

    def check_connection(self) -> None:
        """Raise if the receiver cannot be reached. No alert is sent."""


@dataclass(frozen=True)
class Trial:
    channel: str
    outcome: Literal["accepted", "doubtful", "failed"]
    detail: str


def http_channels(settings: Settings) -> dict[str, Channel]:
    channels: dict[str, Channel] = {}
    if url := secret_text(settings.ntfy_url):
        channels["ntfy"] = Ntfy(url, secret_text(settings.ntfy_token), settings.ca_path)
    if url := secret_text(settings.webhook_url):
        channels["webhook"] = Webhook(url, settings.ca_path)
    return channels


@contextmanager
def open_channels(settings: Settings) -> Iterator[dict[str, Channel]]:
    """Every channel, for a command that soon ends."""
    if not settings.mqtt_url:
        yield http_channels(settings)
        return
    from grow_narrator.tent.alerts.mqtt.link import brief_link

    with brief_link(settings) as link:
        yield http_channels(settings) | {"mqtt": link}


def fingerprint(settings: Settings) -> str:
    """Shows whether two processes send alerts to the same places, and gives away none of them."""
    secrets = (settings.ntfy_url, settings.ntfy_token, settings.webhook_url, settings.mqtt_url)
    return hashlib.sha256(repr([*map(secret_text, secrets), settings.ca_path]).encode()).hexdigest()[:6]


def send_test_alerts(settings: Settings) -> Iterator[Trial]:
    alert = Alert(
        id=uuid.uuid4().hex,
        kind="test",
        camera_id=0,
        camera="",
        reading_id=0,
        time=now(),
        title="Grow Narrator: a test",
    )
    notice = Notice(alert, "This is only a test. Alerts about your plants will arrive in the same way.")
    with open_channels(settings) as channels:
        for name, channel in channels.items():
            yield _trial(name, channel, notice)


def _trial(name: str, channel: Channel, notice: Notice) -> Trial:
    try:
        channel.send(notice)
        if isinstance(channel, HttpReceiver) and (doubt := channel.doubt()):
            return Trial(name, "doubtful", doubt)
    except NarratorError as error:
        return Trial(name, "failed", str(error))
    return Trial(name, "accepted", "Check that it has reached you.")
