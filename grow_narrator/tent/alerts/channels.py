"""The channels that the settings name, and trying each of them."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, Protocol

from grow_narrator.host.background import Background
from grow_narrator.host.errors import NarratorError
from grow_narrator.tent.alerts.mqtt.link import MqttLink
from grow_narrator.tent.alerts.notifiers import HttpReceiver, Notice, Ntfy, Webhook
from grow_narrator.tent.alerts.receivers import Receivers
from grow_narrator.tent.records import Alert, now


class Channel(Protocol):
    def send(self, notice: Notice) -> None:
        """Return only once the receiver has accepted the notice. After RefusedError, others may still be accepted."""

    def check_address(self) -> None:
        """Raise if the settings alone show that no alert can arrive."""

    def check_connection(self) -> None:
        """Raise if the receiver cannot be reached. No alert is sent."""


@dataclass(frozen=True)
class Trial:
    """The result of sending a test alert to one channel."""

    channel: str
    outcome: Literal["accepted", "doubtful", "failed"]
    detail: str


_HTTP_CHANNELS: dict[str, Callable[[str, Receivers], Channel]] = {
    "ntfy": lambda url, receivers: Ntfy(url, receivers.ntfy_token, receivers.ca_file),
    "webhook": lambda url, receivers: Webhook(url, receivers.ca_file),
}


def http_channels(receivers: Receivers) -> dict[str, Channel]:
    return {name: _HTTP_CHANNELS[name](url, receivers) for name, url in receivers.urls.items()}


@contextmanager
def open_channels(receivers: Receivers) -> Iterator[dict[str, Channel]]:
    """Open every channel for a short-lived command, without disturbing a running watch or Home Assistant."""
    if not receivers.mqtt:
        yield http_channels(receivers)
        return
    link = MqttLink(receivers.mqtt, receivers.ca_file)
    with Background([link.broker.run]):
        yield http_channels(receivers) | {"mqtt": link}


def send_test_alerts(receivers: Receivers) -> Iterator[Trial]:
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
    with open_channels(receivers) as channels:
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
