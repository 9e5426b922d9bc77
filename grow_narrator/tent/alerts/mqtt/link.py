"""Joining the tent to the broker that the settings name."""

import hashlib
import json
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from grow_narrator.app.settings import Settings, secret_text
from grow_narrator.host.background import Background, Job
from grow_narrator.host.folders import home_folder
from grow_narrator.server.mqtt.farm_narrator import FarmNarrator
from grow_narrator.tent.alerts.mqtt.broker import Broker
from grow_narrator.tent.alerts.mqtt.farm_device import FarmDevice
from grow_narrator.tent.alerts.mqtt.home_assistant import HomeAssistant
from grow_narrator.tent.alerts.notifiers import Notice
from grow_narrator.tent.tent import Tent


class MqttLink:
    """The broker as a channel for alerts. With a `role`, it has a session that outlives this process."""

    def __init__(self, settings: Settings, role: str | None = None, *, has_cameras: bool = False) -> None:
        home = hashlib.sha256(bytes(home_folder().absolute())).hexdigest()[:4]
        self.device = settings.mqtt_device or f"{re.sub(r'[^A-Za-z0-9]', '-', socket.gethostname())[:30]}-{home}"
        self.root = f"{settings.mqtt_prefix}/devices/{self.device}"
        self._prefix = settings.mqtt_prefix
        self.broker = Broker(
            secret_text(settings.mqtt_url) or "",
            f"grow-narrator-{self.device}-{role or secrets.token_hex(4)}",
            settings.ca_path,
            will_topic=f"{self.root}/availability" if has_cameras else None,
            keeps_session=role is not None,
        )

    @property
    def trouble(self) -> str | None:
        return self.broker.trouble

    def send(self, notice: Notice) -> None:
        self.broker.publish(f"{self.root}/alerts", json.dumps(notice.to_json()))

    def check_address(self) -> None:
        """The settings have checked all that its form can show."""

    def check_connection(self) -> None:
        self.broker.require_connection()

    def farm_device(self, tent: Tent) -> FarmDevice:
        return FarmDevice(tent, self.broker, self._prefix, self.device)


@contextmanager
def brief_link(settings: Settings) -> Iterator[MqttLink]:
    """It disturbs neither a running watcher's session nor what Home Assistant shows."""
    link = MqttLink(settings)
    with Background([link.broker.run]):
        yield link


def lasting_link(tent: Tent, role: str, *, has_cameras: bool) -> tuple[MqttLink, list[Job]]:
    """The link, and the jobs that keep it up and serve Home Assistant and a farm."""
    settings = tent.narrator.settings
    link = MqttLink(settings, role, has_cameras=has_cameras)
    jobs: list[Job] = [link.broker.run]
    if has_cameras:
        assistant = HomeAssistant(tent, link.broker, link.device, link.root)
        jobs += [assistant.publish_changes, assistant.answer_presses]
    if has_cameras and settings.mqtt_share_verdicts:
        jobs.append(link.farm_device(tent).run)
    if settings.mqtt_group:
        own = link.device if settings.mqtt_share_verdicts else ""
        jobs.append(FarmNarrator(tent, link.broker, settings.mqtt_prefix, settings.mqtt_group, own).run)
    return link, jobs
