"""Narrating the verdicts that a farm's devices publish. Narrators divide them through a shared MQTT subscription."""

import hashlib
import json
import logging
import queue
import threading
import uuid
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from paho.mqtt.client import MQTTMessage

from grow_narrator.host.errors import InputError, NarratorError, RefusedError
from grow_narrator.tent.alerts.mqtt.link import MqttLink
from grow_narrator.tent.tent import Tent
from grow_narrator.verdicts.envelopes import open_envelope

RETRY_SECONDS = 1
REMEMBERED = 1000

log = logging.getLogger(__name__)


class FarmNarrator:
    """A message is acknowledged only once its verdict is stored and its narration is with the broker."""

    def __init__(self, tent: Tent, link: MqttLink) -> None:
        broker, options = link.broker, link.options
        self._tent = tent
        self._broker = broker
        self._prefix = options.prefix
        self._own_device = options.device if options.shares_verdicts else ""
        self._inbox: queue.SimpleQueue[tuple[int, MQTTMessage]] = queue.SimpleQueue()
        self._made_up_ids: OrderedDict[bytes, str] = OrderedDict()
        broker.subscribe(
            f"$share/{options.group}/{options.prefix}/verdicts/+",
            lambda one: self._inbox.put((broker.connections, one)),
        )

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                connection, message = self._inbox.get(timeout=0.5)
            except queue.Empty:
                continue
            sender, fallback_id = message.topic.rpartition("/")[2], self._fallback_id(message)
            while not stop.is_set():
                try:
                    if sender != self._own_device:  # This device's own verdicts are in its history already.
                        reply = self._narrate(bytes(message.payload), sender, fallback_id)
                        # The verdict is already stored, so a refused reply must not hold up other devices.
                        with suppress(RefusedError):
                            self._broker.publish(f"{self._prefix}/narrations/{sender}", json.dumps(reply))
                    if connection == self._broker.connections:
                        self._broker.acknowledge(message)
                    break
                except NarratorError as error:
                    log.debug("A verdict is waiting. %s", error)
                    stop.wait(RETRY_SECONDS)

    def _fallback_id(self, message: MQTTMessage) -> str:
        """A made-up id for a verdict that has no id or time of its own.

        A redelivery gets the same id: the broker marks it as a duplicate, and keeps its packet number.
        """
        key = hashlib.sha256(f"{message.topic}/{message.mid}/".encode() + message.payload).digest()
        if not (message.dup and key in self._made_up_ids):
            self._made_up_ids[key] = uuid.uuid4().hex
            if len(self._made_up_ids) > REMEMBERED:
                self._made_up_ids.popitem(last=False)
        return self._made_up_ids[key]

    def _narrate(self, payload: bytes, sender: str, fallback_id: str) -> dict[str, Any]:
        try:
            verdict, message_id = open_envelope(payload, self._tent.history.catalogue)
            # The sender's name is put before the camera's, since two devices may each have a "Tent 1".
            named = (
                verdict.model_copy(update={"camera": f"{sender} {verdict.camera}"[:80]}) if verdict.camera else verdict
            )
            reading = self._tent.narrations.write_and_store(
                self._tent.post_verdict(named, f"mqtt:{sender}", f"{sender}/{message_id or fallback_id}")
            )
        except InputError as error:
            log.warning("A verdict from MQTT was refused. %s", error)
            return {"source": sender, "error": str(error)}
        except NarratorError:
            raise
        except Exception:
            # If the message were left unacknowledged, the broker would redeliver it for ever and hold up later
            # verdicts.
            log.exception("A verdict from MQTT could not be handled")
            return {"source": sender, "error": "The narrator failed on this message. Its log has the details."}
        narration = reading.narration and reading.narration.to_json()
        return {"source": sender, "id": message_id or fallback_id, "verdict": verdict.to_json(), "narration": narration}
