"""Joining the tent to the broker that the settings name."""

import hashlib
import json
import re
import socket
import threading
from collections.abc import Callable

from grow_narrator.narrator.service.mqtt.broker import Broker
from grow_narrator.narrator.service.mqtt.farm_device import FarmDevice
from grow_narrator.narrator.service.mqtt.farm_narrator import FarmNarrator
from grow_narrator.narrator.service.mqtt.home_assistant import HomeAssistant
from grow_narrator.narrator.service.tent import Tent
from grow_narrator.narrator.tent.notifiers import Notice


class MqttLink:
    def __init__(self, tent: Tent, role: str, has_cameras: bool) -> None:
        settings, prefix = tent.narrator.settings, tent.narrator.settings.mqtt_prefix
        home = hashlib.sha256(bytes(tent.narrator.home.absolute())).hexdigest()[:4]
        device = settings.mqtt_device or f"{re.sub(r'[^A-Za-z0-9]', '-', socket.gethostname())[:30]}-{home}"
        self._root = f"{prefix}/devices/{device}"
        url = settings.mqtt_url.get_secret_value() if settings.mqtt_url else ""
        will = f"{self._root}/availability" if has_cameras else None
        self._broker = Broker(url, f"grow-narrator-{device}-{role}", will)
        self.jobs: list[Callable[[threading.Event], None]] = [self._broker.run]
        if has_cameras:
            assistant = HomeAssistant(tent, self._broker, device, self._root)
            self.jobs += [assistant.publish_changes, assistant.answer_presses]
        if has_cameras and settings.mqtt_share_verdicts:
            self.jobs.append(FarmDevice(tent, self._broker, prefix, device).run)
        if settings.mqtt_group:
            own = device if settings.mqtt_share_verdicts else ""
            self.jobs.append(FarmNarrator(tent, self._broker, prefix, settings.mqtt_group, own).run)

    def send_alert(self, notice: Notice) -> None:
        self._broker.publish(f"{self._root}/alerts", json.dumps(notice.to_json()))
