"""Where alerts go. The addresses hold passwords and secret topics, so none of them is ever printed."""

import hashlib
import re
import socket
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, repr=False)
class MqttOptions:
    url: str
    prefix: str
    device: str
    shares_verdicts: bool
    group: str | None
    """The name of the group of narrators that share out a farm's verdicts, if this home belongs to one."""

    @property
    def root(self) -> str:
        """The topic under which this home's own messages go."""
        return f"{self.prefix}/devices/{self.device}"


@dataclass(frozen=True, repr=False)
class Receivers:
    urls: dict[str, str]
    """The address of each HTTP channel that is set, by the channel's name."""
    ntfy_token: str | None
    mqtt: MqttOptions | None
    ca_file: Path | None

    @property
    def channels(self) -> list[str]:
        """The names of the channels that are configured."""
        return [*self.urls, "mqtt"] if self.mqtt else [*self.urls]

    @property
    def fingerprint(self) -> str:
        """A short hash of the alert settings, so that two processes can compare them without revealing them."""
        places = [self.urls, self.ntfy_token, self.mqtt and self.mqtt.url, self.ca_file]
        return hashlib.sha256(repr(places).encode()).hexdigest()[:6]


def default_device_name(home: Path) -> str:
    """An MQTT device name that differs between machines, and between homes on one machine."""
    machine = re.sub(r"[^A-Za-z0-9]", "-", socket.gethostname())[:30]
    return f"{machine}-{hashlib.sha256(bytes(home.absolute())).hexdigest()[:4]}"
