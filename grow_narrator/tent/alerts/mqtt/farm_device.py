"""A farm's device, which publishes this home's camera verdicts for others to narrate."""

import json
import threading
from contextlib import suppress

from grow_narrator.host.errors import NarratorError
from grow_narrator.tent.alerts.mqtt.broker import Broker
from grow_narrator.tent.tent import Tent

TICK_SECONDS = 1
_UNSHARED = (
    "SELECT id, camera, taken, verdict FROM readings "
    "WHERE id > (SELECT reading FROM cursors WHERE name = 'mqtt') ORDER BY id LIMIT 500"
)


class FarmDevice:
    """They go in order, and its place is stored, so an outage loses none."""

    def __init__(self, tent: Tent, broker: Broker, prefix: str, device: str) -> None:
        self._history = tent.history
        self._broker = broker
        self._topic = f"{prefix}/verdicts/{device}"
        self._history.database.all("INSERT OR IGNORE INTO cursors VALUES ('mqtt', ?)", self._history.next_id() - 1)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(TICK_SECONDS):
            with suppress(NarratorError):  # The broker's own trouble says why, and the place has not moved.
                self.catch_up(stop)

    def catch_up(self, stop: threading.Event | None = None) -> None:
        database = self._history.database
        while not (stop and stop.is_set()) and (rows := database.all(_UNSHARED)):
            live = {one.id for one in self._history.cameras.all() if one.settings.is_live}
            for row in rows:
                if row["camera"] in live:
                    message = {"id": f"{row['id']}-{row['taken']:.0f}", "verdict": json.loads(row["verdict"])}
                    self._broker.publish(self._topic, json.dumps(message))
                database.all("UPDATE cursors SET reading = ? WHERE name = 'mqtt'", row["id"])
