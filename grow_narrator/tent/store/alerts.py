"""Recorded alerts, and the channels to which each has yet to be delivered."""

import json
import sqlite3
import uuid
from collections.abc import Sequence

from grow_narrator.tent.labels import NOTICES
from grow_narrator.tent.records import Alert, AlertKind, now
from grow_narrator.tent.store.cameras import CameraStore
from grow_narrator.tent.store.database import Database
from grow_narrator.tent.store.events import EventStore

_TITLES: dict[AlertKind, str] = {
    "opened": "worth your eyes",
    "widened": "a new kind of change",
    "cleared": "the change has cleared",
    "fault": "camera fault",
    "fault_cleared": "the camera is back",
    "learning": "confirm that the plants look well",
}

_ALERTS = (
    "SELECT alerts.*, readings.time, cameras.settings FROM alerts "
    "JOIN readings ON readings.id = alerts.reading JOIN cameras ON cameras.id = alerts.camera"
)


class AlertStore:
    def __init__(self, database: Database, cameras: CameraStore, events: EventStore) -> None:
        self._database = database
        self._cameras = cameras
        self._events = events

    def record(
        self, kind: AlertKind, fault: str | None, camera_id: int, reading_id: int, channels: Sequence[str]
    ) -> None:
        alert_id = uuid.uuid4().hex
        self._database.insert("alerts", id=alert_id, kind=kind, fault=fault, camera=camera_id, reading=reading_id)
        for channel in channels:
            self._database.insert("outbox", alert=alert_id, channel=channel)
        if channels and not self._cameras.get(camera_id).state.is_snoozed(now().timestamp()):
            self._events.announce("alert", camera_id, reading_id, self.of_reading(reading_id)[-1].title)

    def of_reading(self, reading_id: int) -> list[Alert]:
        rows = self._database.all(f"{_ALERTS} WHERE reading = ? ORDER BY alerts.rowid", reading_id)
        return [_alert(row) for row in rows]

    def undelivered(self, channel: str) -> list[Alert]:
        sql = (
            f"{_ALERTS} JOIN outbox ON outbox.alert = alerts.id WHERE channel = ? AND NOT removed ORDER BY outbox.rowid"
        )
        return [_alert(row) for row in self._database.all(sql, channel)]

    def due(self, channel: str, time: float) -> list[Alert]:
        """The channel's undelivered alerts, except those of cameras that are snoozed."""
        alerts = self.undelivered(channel)
        snoozed = {one.id for one in self._cameras.all() if one.state.is_snoozed(time)} if alerts else ()
        return [alert for alert in alerts if alert.camera_id not in snoozed]

    def channels_with_undelivered(self) -> list[str]:
        return [row[0] for row in self._database.all("SELECT DISTINCT channel FROM outbox ORDER BY channel")]

    def remove_from_outbox(self, alerts: Sequence[Alert], channel: str) -> None:
        """Remove the alerts from this channel's outbox, whether they were delivered or given up."""
        with self._database.transaction():
            for alert in alerts:
                self._database.all("DELETE FROM outbox WHERE alert = ? AND channel = ?", alert.id, channel)


def _alert(row: sqlite3.Row) -> Alert:
    name, title = json.loads(row["settings"])["name"], _TITLES[row["kind"]]
    if notice := NOTICES.get(row["fault"]):
        title = notice.title if row["kind"] == "fault" else notice.over
    return Alert(
        id=row["id"],
        kind=row["kind"],
        camera_id=row["camera"],
        camera=name,
        reading_id=row["reading"],
        time=row["time"],
        title=f"{name}: {title}",
        fault=row["fault"],
    )
