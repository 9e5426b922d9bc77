"""Publishing this home's camera verdicts over MQTT, for the narrators of a farm to put into words."""

import json
import threading
from contextlib import suppress

from grow_narrator.host.errors import NarratorError
from grow_narrator.tent.alerts.mqtt.link import MqttLink
from grow_narrator.tent.store.history import History

TICK_SECONDS = 1


class FarmDevice:
    """Publishes live cameras' verdicts in order. How far it has got is stored, so an outage loses none."""

    def __init__(self, history: History, link: MqttLink) -> None:
        self._history = history
        self._broker = link.broker
        self._topic = f"{link.options.prefix}/verdicts/{link.options.device}"
        history.sharing.begin_after(history.readings.next_id() - 1)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            # The next tick resumes here, and `Broker.trouble` reports a broker's failure.
            with suppress(NarratorError):
                self.catch_up(stop)

    def catch_up(self, stop: threading.Event | None = None) -> None:
        while not (stop and stop.is_set()) and (batch := self._history.sharing.next_batch()):
            live = {one.id for one in self._history.cameras.all() if one.settings.is_live}
            for reading in batch:
                if reading.camera_id in live:
                    message = {"id": f"{reading.id}-{reading.taken:.0f}", "verdict": reading.verdict}
                    self._broker.publish(self._topic, json.dumps(message))
                self._history.sharing.advance_to(reading.id)
