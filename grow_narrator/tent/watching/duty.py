"""The duty of reading the cameras and delivering their alerts. One process has it, and the others wait to take over."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from grow_narrator.host.background import Background, Job, give_back_freed_memory
from grow_narrator.host.errors import InputError, NarratorError
from grow_narrator.tent.alerts.channels import Channel, http_channels, open_channels
from grow_narrator.tent.alerts.courier import Courier, couriers
from grow_narrator.tent.alerts.mqtt.farm_device import FarmDevice
from grow_narrator.tent.alerts.mqtt.home_assistant import HomeAssistant
from grow_narrator.tent.alerts.mqtt.link import MqttLink
from grow_narrator.tent.alerts.receivers import Receivers
from grow_narrator.tent.records import Reading, Trouble
from grow_narrator.tent.tent import Tent
from grow_narrator.tent.watching.lock import BEAT_SECONDS, WATCHING, WatchLock, WatchReport
from grow_narrator.tent.watching.watcher import Watcher

TAKE_OVER_SECONDS = 0.5
_UNWATCHED = (
    "The cameras are not being watched, and no alert is being sent. "
    "If this lasts, end the other `narrator watch` or `serve`, which may be suspended, and this one takes over."
)

log = logging.getLogger(__name__)


class Duty:
    def __init__(
        self,
        tent: Tent,
        receivers: Receivers,
        inbound_jobs: Callable[[Tent, MqttLink], list[Job]],
        on_reading: Callable[[Reading], None] = lambda _: None,
    ) -> None:
        """`inbound_jobs` makes the background jobs that handle messages arriving from the MQTT broker."""
        tent.history.cameras.all()  # Read first, so an unusable home gives its own error and not one about the lock.
        self._tent = tent
        self._receivers = receivers
        self._inbound_jobs = inbound_jobs
        self._watcher = Watcher(tent, on_reading)
        self._lock = WatchLock(tent.history.home)
        self._troubles: list[Trouble] = []

    @property
    def is_ours(self) -> bool:
        return self._lock.is_ours

    def troubles(self) -> list[Trouble]:
        """What keeps any camera unwatched or any alert undelivered, whichever process has the duty."""
        if self.is_ours:
            return self._troubles
        if not self._lock.is_alive():
            return [Trouble(about=WATCHING, message=_UNWATCHED)]
        return self._lock.troubles_reported(self._receivers)

    def once(self) -> bool:
        """Read each camera now, and send the undelivered alerts. False if any of that failed."""
        if not self._lock.take():
            raise InputError("Another `narrator watch` or `serve` is watching these cameras", "Stop it first.")
        try:
            with open_channels(self._receivers) as channels:
                link, errands = channels.get("mqtt"), {}
                if isinstance(link, MqttLink) and link.options.shares_verdicts:
                    errands["mqtt"] = FarmDevice(self._tent.history, link).catch_up
                all_read = self._watcher.once()
                delivering = couriers(self._tent, channels)
                for courier in delivering:
                    courier.deliver()
                troubles = _failing(errands) | _channel_troubles(channels, delivering)
            for message in set(troubles.values()) - {courier.trouble for courier in delivering}:
                log.warning("%s", message)
            self._report(troubles)
        finally:
            self._lock.release()
        return all_read and not troubles

    @contextmanager
    def in_background(self, role: str | None) -> Iterator[None]:
        """Watch in the background while the block runs, or wait to take over from the process that is watching.

        `role` names this process's MQTT session. With one, it also narrates a farm's verdicts while it waits.
        """
        give_back_freed_memory()
        if not self._lock.take():
            log.warning("Another process is watching the cameras. This one takes over if that one stops.")
        with Background([lambda stop: self._wait_then_watch(role, stop)]):
            yield

    def _wait_then_watch(self, role: str | None, stop: threading.Event) -> None:
        if not self.is_ours:
            with Background(self._jobs_while_waiting(role)):
                while not self._lock.take():
                    if stop.wait(TAKE_OVER_SECONDS):
                        return
            log.warning("This process has taken over the cameras.")
        try:
            self._watch(role or "watch", stop)
        finally:
            # Release the lock last, so this process's "offline" reaches the broker before its successor's "online".
            self._lock.release()

    def _jobs_while_waiting(self, role: str | None) -> list[Job]:
        """A server that does not watch still takes its share of a farm's verdicts."""
        mqtt = self._receivers.mqtt
        if not (role and mqtt and mqtt.group):
            return []
        return self._jobs_on(MqttLink(mqtt, self._receivers.ca_file, role))

    def _jobs_on(self, link: MqttLink) -> list[Job]:
        jobs: list[Job] = [link.broker.run, *self._inbound_jobs(self._tent, link)]
        if link.has_cameras:
            jobs.append(HomeAssistant(self._tent, link).publish_changes)
        if link.has_cameras and link.options.shares_verdicts:
            jobs.append(FarmDevice(self._tent.history, link).run)
        return jobs

    def _watch(self, role: str, stop: threading.Event) -> None:
        channels, link, link_jobs = http_channels(self._receivers), None, list[Job]()
        if self._receivers.mqtt:
            channels["mqtt"] = link = MqttLink(self._receivers.mqtt, self._receivers.ca_file, role, has_cameras=True)
            link_jobs = self._jobs_on(link)
        for message in _channel_troubles(channels, []).values():
            log.warning("%s", message)
        delivering = couriers(self._tent, channels)
        with Background([self._watcher.run, *link_jobs, *(courier.run for courier in delivering)]) as jobs:
            while not stop.is_set():
                own = {WATCHING: jobs.trouble or self._watcher.trouble, "mqtt": link.broker.trouble if link else None}
                self._report(own | _channel_troubles(channels, delivering))
                stop.wait(BEAT_SECONDS)

    def _report(self, troubles: Mapping[str, str | None]) -> None:
        self._troubles = [Trouble(about=about, message=message) for about, message in troubles.items() if message]
        self._lock.report(WatchReport(channels=self._receivers.fingerprint, troubles=tuple(self._troubles)))


def _channel_troubles(channels: Mapping[str, Channel], delivering: Sequence[Courier]) -> dict[str, str]:
    bad_addresses = _failing({name: channel.check_address for name, channel in channels.items()})
    return bad_addresses | {courier.name: courier.trouble for courier in delivering if courier.trouble}


def _failing(checks: Mapping[str, Callable[[], None]]) -> dict[str, str]:
    failures = {}
    for name, check in checks.items():
        try:
            check()
        except NarratorError as error:
            failures[name] = str(error)
    return failures
