"""The jobs that answer what arrives by MQTT."""

import logging
import queue
import threading
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from grow_narrator.host.background import Job
from grow_narrator.host.errors import NarratorError
from grow_narrator.server.mqtt.farm_narrator import FarmNarrator
from grow_narrator.tent.alerts.mqtt.link import MqttLink
from grow_narrator.tent.tent import Tent

log = logging.getLogger(__name__)


def inbound_jobs(tent: Tent, link: MqttLink) -> list[Job]:
    jobs: list[Job] = []
    if link.has_cameras:
        jobs.append(ButtonPresses(tent, link).run)
    if link.options.group:
        jobs.append(FarmNarrator(tent, link).run)
    return jobs


class ButtonPresses:
    """Acts on the buttons that Home Assistant shows for each camera."""

    def __init__(self, tent: Tent, link: MqttLink) -> None:
        self._actions: dict[str, Callable[[int], object]] = {
            "check": tent.check_now,
            "confirm": tent.confirm,
            "snooze": tent.snooze,
        }
        self._broker = link.broker
        self._presses: queue.SimpleQueue[tuple[str, int]] = queue.SimpleQueue()
        link.broker.subscribe(f"{link.options.root}/+/press/+", self._pressed)

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                button, camera_id = self._presses.get(timeout=0.5)
                self._actions[button](camera_id)
            except queue.Empty:
                pass
            except NarratorError as error:
                log.warning("%s", error)

    def _pressed(self, message: MQTTMessage) -> None:
        *_, camera, _, button = message.topic.split("/")
        # Retained messages are ignored, since a retained press would confirm a baseline on every restart.
        if message.payload == b"PRESS" and not message.retain and button in self._actions and camera.isdecimal():
            self._presses.put((button, int(camera[:9])))
        self._broker.acknowledge(message)
