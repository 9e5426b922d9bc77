"""Each camera as a Home Assistant device, through MQTT discovery."""

import json
import threading
import time
from contextlib import suppress
from typing import Any, get_args

from paho.mqtt.client import MQTTMessage

from grow_narrator.host.errors import InputError, NarratorError, RefusedError
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.tent.alerts.mqtt.link import MqttLink
from grow_narrator.tent.records import CameraStatus
from grow_narrator.tent.tent import Tent
from grow_narrator.verdicts.verdict import Status

REFRESH_SECONDS = 60
"""How often the cameras' states are worked out again, since a reading goes stale without any event."""
LONGEST_STATE = 255
"""Home Assistant's limit on the length of a sensor's state, in characters."""
BUTTONS = {"check": "Check now", "confirm": "Confirm that the plants look well", "snooze": "Snooze"}


class HomeAssistant:
    def __init__(self, tent: Tent, link: MqttLink) -> None:
        self._tent = tent
        self._broker = link.broker
        self._device = link.options.device
        self._root = link.options.root
        self._sent: dict[str, object] = {}
        self._restarts = 0
        link.broker.subscribe("homeassistant/status", self._count_restart)

    def publish_changes(self, stop: threading.Event) -> None:
        seen: tuple[object, ...] = ()
        while not stop.wait(0.5):
            # If the broker or the history fails, `seen` is unchanged, so this is retried.
            with suppress(NarratorError):
                session = (self._broker.connections, self._restarts)
                now = (session, self._tent.history.events.latest_id(), time.monotonic() // REFRESH_SECONDS)
                if self._broker.is_connected and now != seen:
                    if (session,) != seen[:1]:
                        self._sent.clear()
                    self._publish_all()
                    seen = now

    def _count_restart(self, message: MQTTMessage) -> None:
        """Home Assistant says "online" when it starts, and then needs every message again."""
        if message.payload == b"online":
            self._restarts += 1
        self._broker.acknowledge(message)

    def _publish_all(self) -> None:
        for status in self._tent.statuses():
            topic = f"{self._root}/{status.id}"
            first_sentence = split_sentences(status.narration)[0]
            self._retain(self._config_topic(status.id), json.dumps(self._config(status, topic)))
            state = {
                "status": status.verdict.status,
                "problem": {True: "ON", False: "OFF", None: "None"}[status.problem],
                "fault": "ON" if status.fault or status.stale else "OFF",
                "headline": first_sentence if len(first_sentence) <= LONGEST_STATE else status.summary[:LONGEST_STATE],
            }
            self._retain(f"{topic}/state", json.dumps(state))
            report = {"narration": status.narration, "verdict": status.verdict.to_json(), "stale": status.stale}
            self._retain(f"{topic}/report", json.dumps(report))
            if status.reading and self._sent.get(f"{topic}/photo") != status.reading.id:
                with suppress(InputError, RefusedError):
                    self._broker.publish(
                        f"{topic}/photo", self._tent.pictures.jpeg(status.reading.id, "marked"), retain=True
                    )
                self._sent[f"{topic}/photo"] = status.reading.id
        for camera_id in self._tent.history.cameras.removed():
            for topic in (
                self._config_topic(camera_id),
                *(f"{self._root}/{camera_id}/{end}" for end in ("state", "report", "photo")),
            ):
                self._retain(topic, "")
        self._retain(f"{self._root}/availability", "online")

    def _retain(self, topic: str, payload: str) -> None:
        if self._sent.get(topic) != payload:
            with suppress(RefusedError):  # `Broker.trouble` reports the refusal, and the other topics are still sent.
                self._broker.publish(topic, payload, retain=True)
                self._sent[topic] = payload

    def _config_topic(self, camera_id: int) -> str:
        return f"homeassistant/device/{self._device}_{camera_id}/config"

    def _config(self, status: CameraStatus, topic: str) -> dict[str, Any]:
        def sensor(platform: str, name: str, field: str, **more: Any) -> dict[str, Any]:
            return {"platform": platform, "name": name, "value_template": f"{{{{ value_json.{field} }}}}", **more}

        components = {
            "status": sensor("sensor", "Status", "status", device_class="enum", options=get_args(Status)),
            "problem": sensor("binary_sensor", "Problem", "problem", device_class="problem"),
            "fault": sensor(
                "binary_sensor", "Camera fault", "fault", device_class="problem", entity_category="diagnostic"
            ),
            "narration": sensor("sensor", "Narration", "headline", json_attributes_topic=f"{topic}/report"),
        }
        if status.has_own_gate:
            photo = {
                "platform": "image",
                "name": "Photo",
                "image_topic": f"{topic}/photo",
                "content_type": "image/jpeg",
            }
            components["photo"] = photo
            for button, name in BUTTONS.items():
                components[button] = {"platform": "button", "name": name, "command_topic": f"{topic}/press/{button}"}
        device = f"{self._device}_{status.id}"
        return {
            "device": {"identifiers": [device], "name": status.name, "manufacturer": "grow-narrator"},
            "origin": {"name": "grow-narrator"},
            "state_topic": f"{topic}/state",
            "availability_topic": f"{self._root}/availability",
            "components": {key: one | {"unique_id": f"{device}_{key}"} for key, one in components.items()},
        }
