"""What one run of a scenario on one camera gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grow_narrator.evals.cameras.scenarios import Scenario
from grow_narrator.vision.camera.gate import HealthGate
from grow_narrator.vision.camera.trends import Followed, Sample

MONTH_HOURS = 30 * 24


class Track(NamedTuple):
    """The whole frame, or one plant, at one frame."""

    follows: Followed
    sample: Sample | None
    """None if the frame gave it none."""
    is_new: bool


class Step(NamedTuple):
    hours: float
    tracks: list[Track]


def tracks_in(gate: HealthGate, hour: float) -> list[Track]:
    """What the gate measured in the frame at this hour."""
    return [
        Track(
            trends.follows,
            next((sample for sample in trends.samples[-1:] if sample.hour == hour), None),
            is_new=all(sample.hour == hour for sample in trends.samples),
        )
        for trends in gate.all_trends
    ]


@dataclass(frozen=True)
class Result:
    camera: str
    scenario: Scenario
    hours: float
    """How long it ran."""
    alerts: list[float]
    """The hour of each plant alert, counted from the confirmation."""
    baselines_lost: int
    steps: list[Step]

    @property
    def false_alerts(self) -> int:
        """A baseline that is lost over something harmless counts as one, since the grower is called for it."""
        return 0 if self.scenario.shows else len(self.alerts) + self.baselines_lost


def harmless_hours(results: Sequence[Result]) -> float:
    return sum(one.hours for one in results if not one.scenario.shows)


def false_alerts_a_month(results: Sequence[Result]) -> float:
    return sum(one.false_alerts for one in results) * MONTH_HOURS / (harmless_hours(results) or 1)
