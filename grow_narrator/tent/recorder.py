"""Writing down what the state machine decides: the verdict, the episodes and the alerts."""

from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.machine.events import Finding, Outcome
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import FLAGGED, Change, Verdict
from grow_narrator.vision.camera.gate import Stage
from grow_narrator.vision.camera.judgement import Judgement


class Recorder:
    """Each method runs inside `History.editing_camera`, so that all of it is one transaction."""

    def __init__(self, history: History, channels: Sequence[str]) -> None:
        self._history = history
        self._channels = ["log", *channels]

    def verdict(
        self, camera: Camera, time: datetime, says: Finding, stage: Stage | None = None, judged: Judgement | None = None
    ) -> Verdict:
        levels = judged.levels if judged else {}
        fields = {
            "status": says.status,
            "crop": camera.settings.crop,
            "reason": says.reason,
            "camera_fault": says.is_fault,
            "changes": [kind for kind in says.changes if kind in get_args(Change)],
            "region": judged.region if judged else None,
            "cautions": ["check_buds"] if stage in ("flower", "late_flower") and not says.reason else [],
            "camera": camera.name,
            "time": time,
            # Each level is scaled to between 0 and 1, so that 0.5 is the score that raises an alert.
            "gates": {kind: round(level / (1 + level), 2) for kind, level in levels.items() if level > 0.01},
        }
        return Verdict.parse(fields, self._history.catalogue)

    def apply(self, camera: Camera, outcome: Outcome, reading_id: int, time: datetime, strength: float = 0) -> None:
        """Take on the outcome's state. `reading_id` is the reading that was stored for it."""
        camera.state, episodes = outcome.state, self._history.episodes
        says = outcome.says or Finding("unreadable")
        shows_a_fault = says.is_fault or any(alert.kind == "fault" for alert in outcome.alerts)
        shows_the_plants = says.status in FLAGGED
        episodes.follow(camera.id, "fault", camera.state.faults, time, reading_id if shows_a_fault else None)
        episodes.follow(
            camera.id, "plant", camera.state.plants.alerted, time, reading_id if shows_the_plants else None, strength
        )
        # A replayed time-lapse's alerts are recorded, and sent to nobody.
        channels = [] if camera.settings.kind == "archive" else self._channels
        for kind, fault in outcome.alerts:
            self._history.alerts.record(kind, fault, camera.id, reading_id, channels)
