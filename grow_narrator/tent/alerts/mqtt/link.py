"""The MQTT broker as a channel for alerts."""

import json
import secrets
from pathlib import Path

from grow_narrator.tent.alerts.mqtt.broker import Broker
from grow_narrator.tent.alerts.notifiers import Notice
from grow_narrator.tent.alerts.receivers import MqttOptions


class MqttLink:
    def __init__(
        self, options: MqttOptions, ca_file: Path | None, role: str | None = None, *, has_cameras: bool = False
    ) -> None:
        """With a `role`, the broker keeps the session after this process ends.

        With `has_cameras`, "offline" is published on the availability topic when the connection ends.
        """
        self.options = options
        self.has_cameras = has_cameras
        self.broker = Broker(
            options.url,
            f"grow-narrator-{options.device}-{role or secrets.token_hex(4)}",
            ca_file,
            will_topic=f"{options.root}/availability" if has_cameras else None,
            keeps_session=role is not None,
        )

    def send(self, notice: Notice) -> None:
        self.broker.publish(f"{self.options.root}/alerts", json.dumps(notice.to_json()))

    def check_address(self) -> None:
        """Nothing to check: the address's form was validated when the settings were read."""

    def check_connection(self) -> None:
        self.broker.require_connection()
