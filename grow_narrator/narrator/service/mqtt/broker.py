"""One lasting connection to the broker. Its session outlives a restart of either end."""

import logging
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from grow_narrator.verdicts.host.errors import NetworkError
from grow_narrator.verdicts.host.lan import require_lan

SESSION_SECONDS = 7 * 24 * 3600
UNACKNOWLEDGED = 4
"""Few, so that a slow narrator holds little back."""
CONFIRM_SECONDS = 5
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


class Broker:
    def __init__(self, url: str, client_id: str, will_topic: str | None) -> None:
        self._address = address = urlsplit(url)
        self._will_topic = will_topic
        self._handlers: dict[str, Callable[[MQTTMessage], None]] = {}
        self.connections = 0
        """Counts up with each connection. A message can be acknowledged only on the one that brought it."""
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, manual_ack=True)
        if address.username:
            self._client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            self._client.tls_set()
        if will_topic:
            self._client.will_set(will_topic, "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, 15)
        self._client.on_connect = self._connected
        self._client.on_message = self._received
        self._client.on_connect_fail = lambda *_: self._complain("did not answer")
        self._complaint: str | None = None

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    def subscribe(self, topic: str, handler: Callable[[MQTTMessage], None]) -> None:
        """The handler runs on the network's thread, so it must be quick. It owes an `acknowledge`."""
        self._handlers[topic] = handler

    def acknowledge(self, message: MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        """Returns once the broker has it."""
        if self.is_connected:
            sent = self._client.publish(topic, payload, qos=1, retain=retain)
            try:
                sent.wait_for_publish(CONFIRM_SECONDS)
                if sent.is_published():
                    return
            except (RuntimeError, ValueError):
                pass
        raise NetworkError(f"The MQTT broker at {self._address.hostname} is away", "It will be tried again.")

    def run(self, stop: threading.Event) -> None:
        host = self._address.hostname or ""
        while True:
            try:
                require_lan(host)
                break
            except NetworkError as error:
                self._complain(f"is not used. {error}")
                if stop.wait(RETRY_SECONDS):
                    return
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.SessionExpiryInterval, properties.ReceiveMaximum = SESSION_SECONDS, UNACKNOWLEDGED
        port = self._address.port or (8883 if self._address.scheme == "mqtts" else 1883)
        self._client.connect_async(host, port, keepalive=30, clean_start=False, properties=properties)
        self._client.loop_start()
        stop.wait()
        if self._will_topic and self.is_connected:  # A clean exit fires no will.
            self._client.publish(self._will_topic, "offline", qos=1, retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            self._complain(f"refused the connection: {reason}")
            return
        self.connections += 1
        self._complaint = None
        for topic in self._handlers:
            client.subscribe(topic, qos=1)

    def _received(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        for topic, handler in self._handlers.items():
            if topic_matches_sub(topic.split("/", 2)[2] if topic.startswith("$share/") else topic, message.topic):
                handler(message)
                return
        self.acknowledge(message)

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            log.warning("The MQTT broker at %s %s", self._address.hostname, complaint)
