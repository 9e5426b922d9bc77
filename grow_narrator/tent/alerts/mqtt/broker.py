"""One connection to the broker, which is made again whenever it is lost."""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from grow_narrator.host.errors import NetworkError, RefusedError
from grow_narrator.host.network import connection_failure, require_lan, trusting

SESSION_SECONDS = 7 * 24 * 3600
UNACKNOWLEDGED = 4
"""The most messages that the broker may send unacknowledged. It is small, so a slow narrator delays few verdicts."""
CONFIRM_SECONDS = 5
CONNECT_SECONDS = 10
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


class Broker:
    def __init__(
        self, url: str, client_id: str, ca_file: Path | None, *, will_topic: str | None, keeps_session: bool
    ) -> None:
        self._address = address = urlsplit(url)
        self._name = f"The MQTT broker at {address.hostname}"
        self._ca_file = ca_file
        self._will_topic = will_topic
        self._keeps_session = keeps_session
        self._handlers: dict[str, Callable[[MQTTMessage], None]] = {}
        self.connections = 0
        """How many connections have been made. A message can be acknowledged only on the one that brought it."""
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTv5, manual_ack=True)
        if address.username:
            self._client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if will_topic:
            self._client.will_set(will_topic, "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(1, 15)
        self._client.on_connect = self._connected
        self._client.on_disconnect = self._disconnected
        self._client.on_message = self._received
        self._client.on_publish = self._acknowledged
        # paho gives this callback no error, but calls it inside an `except` block, so sys.exception() has it.
        self._client.on_connect_fail = lambda *_: self._failed(connection_failure(self._name, sys.exception()))
        self._has_tried = threading.Event()
        self._failure: NetworkError | None = None
        self._reasons: dict[int, Any] = {}
        self._refusals: dict[str, RefusedError] = {}

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    @property
    def trouble(self) -> str | None:
        """Why there is no connection, or else why the latest message on some topic was refused."""
        error = self._failure or next(iter(self._refusals.copy().values()), None)
        return str(error) if error else None

    def subscribe(self, topic: str, handler: Callable[[MQTTMessage], None]) -> None:
        """The handler runs on the network thread, so it must be quick. Each message must be given to `acknowledge`."""
        self._handlers[topic] = handler

    def acknowledge(self, message: MQTTMessage) -> None:
        self._client.ack(message.mid, message.qos)

    def require_connection(self) -> None:
        """Raise unless connected, after waiting for the outcome of the first attempt to connect."""
        self._has_tried.wait(CONNECT_SECONDS)
        if not self.is_connected:
            failure = self._failure or connection_failure(self._name, TimeoutError())
            raise NetworkError(failure.cause, failure.next_step)

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        """Return once the broker has accepted the message. A refusal is acknowledged too, so the reason is checked."""
        self.require_connection()
        sent = self._client.publish(topic, payload, qos=1, retain=retain)
        with suppress(RuntimeError, ValueError):
            sent.wait_for_publish(CONFIRM_SECONDS)
        reason = self._reasons.pop(sent.mid, None)
        if reason is None:
            raise connection_failure(self._name, TimeoutError())
        if reason.is_failure:
            refusal = RefusedError(f"{self._name} refused a message on {topic} ({reason})", "Check its access list.")
            if not self._refusals:
                log.warning("%s", refusal)
            self._refusals[topic] = refusal
            raise refusal
        self._refusals.pop(topic, None)

    def run(self, stop: threading.Event) -> None:
        host, uses_tls = self._address.hostname or "", self._address.scheme == "mqtts"
        while True:
            try:
                require_lan(host)
                if uses_tls:
                    self._client.tls_set_context(trusting(self._ca_file))
                break
            except NetworkError as error:
                self._failed(NetworkError(f"{self._name} is not used. {error.cause}", error.next_step))
                if stop.wait(RETRY_SECONDS):
                    return
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.SessionExpiryInterval = SESSION_SECONDS if self._keeps_session else 0
        properties.ReceiveMaximum = UNACKNOWLEDGED
        port = self._address.port or (8883 if uses_tls else 1883)
        self._client.connect_async(host, port, keepalive=30, clean_start=False, properties=properties)
        self._client.loop_start()
        stop.wait()
        self._client.on_disconnect = None
        if self._will_topic and self.is_connected:  # The broker sends no will message after a clean disconnection.
            self._client.publish(self._will_topic, "offline", qos=1, retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        if reason.is_failure:
            next_step = "Check the user and password, and that it speaks MQTT 5."
            self._failed(RefusedError(f"{self._name} refused the connection ({reason})", next_step))
            return
        self.connections += 1
        self._failure = None
        self._has_tried.set()
        for topic in self._handlers:
            client.subscribe(topic, qos=1)

    def _disconnected(self, *_: Any) -> None:
        # Keep a refusal, which says more than the disconnection after it.
        if not isinstance(self._failure, RefusedError):
            self._failed(connection_failure(self._name, None))

    def _acknowledged(self, _client: Client, _data: Any, packet_id: int, reason: Any, _properties: Any) -> None:
        self._reasons[packet_id] = reason

    def _received(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        for topic, handler in self._handlers.items():
            if topic_matches_sub(topic.split("/", 2)[2] if topic.startswith("$share/") else topic, message.topic):
                handler(message)
                return
        self.acknowledge(message)

    def _failed(self, failure: NetworkError) -> None:
        # A short-lived command reports the failure itself.
        if self._keeps_session and str(failure) != str(self._failure):
            log.warning("%s", failure)
        self._failure = failure
        self._has_tried.set()
