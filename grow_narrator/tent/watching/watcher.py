"""Reading every camera on its schedule."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import watchfiles

from grow_narrator.host.errors import CameraError, NarratorError, NotFoundError, describe_failure
from grow_narrator.tent.cameras import Camera, CameraSettings
from grow_narrator.tent.records import Reading
from grow_narrator.tent.sources.folder import SETTLE_SECONDS
from grow_narrator.tent.tent import Tent

TICK_SECONDS = 0.5
RETRY_SECONDS = 30
CAMERAS_AT_ONCE = 4
"""Cameras are read in parallel, so that a dead camera's time-out does not hold up the others."""

log = logging.getLogger(__name__)


class Watcher:
    def __init__(self, tent: Tent, on_reading: Callable[[Reading], None] = lambda _: None) -> None:
        self._tent = tent
        self._on_reading = on_reading
        self._due: dict[int, float] = {}
        self._watched: dict[int, tuple[CameraSettings, threading.Event]] = {}
        self._folder_threads: list[threading.Thread] = []
        self._complaints: dict[int, str] = {}
        self._own_failures: dict[int, str] = {}

    @property
    def trouble(self) -> str | None:
        """A failure of this program, such as a full disk. A camera that fails raises an alert of its own instead."""
        return next(iter(self._own_failures.copy().values()), None)

    def once(self) -> bool:
        """Read each camera now. False if any failed."""
        cameras = self._tent.history.cameras.all()
        results = [self._poll(camera, threading.Event()) for camera in cameras]
        if self._tent.intake.unsettled:
            time.sleep(SETTLE_SECONDS)
            results += [
                self._poll(camera, threading.Event()) for camera in cameras if camera.id in self._tent.intake.unsettled
            ]
        return all(results)

    def run(self, stop: threading.Event) -> None:
        running: dict[int, Future[bool]] = {}
        cameras: list[Camera] = []
        seen_event = None
        with ThreadPoolExecutor(CAMERAS_AT_ONCE, "camera") as pool:
            try:
                while not stop.is_set():
                    if seen_event != (latest := self._tent.history.events.latest_id()):
                        cameras, seen_event = self._refresh(), latest
                    for camera in cameras:
                        is_idle = camera.id not in running or running[camera.id].done()
                        if is_idle and (
                            time.monotonic() >= self._due[camera.id] or camera.id in self._tent.intake.unsettled
                        ):
                            self._due[camera.id] = time.monotonic() + camera.settings.every_minutes * 60
                            running[camera.id] = pool.submit(self._poll, camera, stop)
                    stop.wait(TICK_SECONDS)
            finally:
                while self._watched:
                    self._watched.popitem()[1][1].set()
                while self._folder_threads:
                    self._folder_threads.pop().join()
                pool.shutdown(cancel_futures=True)

    def _refresh(self) -> list[Camera]:
        """Reload the cameras, which any process may have changed, and start or stop watching their folders."""
        cameras = [one for one in self._tent.history.cameras.all() if one.settings.kind != "archive"]
        current = {camera.id: camera.settings for camera in cameras}
        for camera_id in [key for key, (settings, _) in self._watched.items() if current.get(key) != settings]:
            self._watched.pop(camera_id)[1].set()
            self._own_failures.pop(camera_id, None)
        for camera in cameras:
            if camera.id not in self._watched:
                self._watched[camera.id], self._due[camera.id] = (camera.settings, threading.Event()), 0
                if camera.settings.kind == "folder":
                    thread = threading.Thread(
                        target=self._wake_on_new_files, args=(camera, self._watched[camera.id][1])
                    )
                    thread.start()
                    self._folder_threads.append(thread)
        return cameras

    def _wake_on_new_files(self, camera: Camera, unwatch: threading.Event) -> None:
        # A network share sends no events, and is still scanned on the schedule.
        with suppress(OSError, RuntimeError):
            for _ in watchfiles.watch(Path(camera.settings.source), stop_event=unwatch, step=200, watch_filter=None):
                self._due[camera.id] = 0

    def _poll(self, camera: Camera, stop: threading.Event) -> bool:
        try:
            for reading in self._tent.intake.poll(camera.id):
                self._on_reading(self._tent.narrations.write_and_store(reading))
                if stop.is_set():
                    break
        except Exception as error:  # One bad frame must not end the watch.
            self._complain(camera, error)
            return False
        self._complaints.pop(camera.id, None)
        self._own_failures.pop(camera.id, None)
        return True

    def _complain(self, camera: Camera, error: Exception) -> None:
        cause = describe_failure(error)
        if isinstance(error, CameraError | NotFoundError):
            self._own_failures.pop(camera.id, None)
        else:
            self._own_failures[camera.id] = f"{camera.name} is not being read. {cause}"
            self._due[camera.id] = min(self._due.get(camera.id, 0), time.monotonic() + RETRY_SECONDS)
        if self._complaints.get(camera.id) != cause:
            self._complaints[camera.id] = cause
            log.warning("%s: %s", camera.name, cause, exc_info=not isinstance(error, NarratorError))
