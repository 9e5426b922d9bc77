"""The threads that run for as long as `watch` or `serve` does."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from grow_narrator.narrator.service.courier import Courier, Send
from grow_narrator.narrator.service.tent import Tent
from grow_narrator.narrator.service.watcher import Watcher
from grow_narrator.verdicts.host.memory import give_back_freed_memory

PATIENCE_SECONDS = 30


@contextmanager
def watching(tent: Tent, watcher: Watcher | None, role: str) -> Iterator[None]:
    """With no watcher, another process has the cameras and their alerts. `role` tells this one apart on a broker."""
    give_back_freed_memory()
    stop = threading.Event()
    jobs, channels = [], dict[str, Send]()
    if tent.narrator.settings.mqtt_url:
        from grow_narrator.narrator.service.mqtt.link import MqttLink

        link = MqttLink(tent, role, has_cameras=watcher is not None)
        jobs += link.jobs
        channels["mqtt"] = link.send_alert
    if watcher:
        jobs += [watcher.run, Courier(tent, channels).run]
    threads = [threading.Thread(target=job, args=(stop,), daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(PATIENCE_SECONDS)
