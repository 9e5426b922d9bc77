import math
import random

import pytest

from grow_narrator.tent.machine.clock import Arrival
from grow_narrator.tent.machine.events import Finding, FrameSeen, GateChanged, Sight
from grow_narrator.tent.machine.state import CameraState, Standing
from grow_narrator.tent.machine.step import step

MIDNIGHT = 20_000 * 86400
LAMP = (150.0, 160.0, 140.0)


class Watch:
    def __init__(self, minutes=10):
        self.state, self.hour, self.minutes, self.alerts = CameraState(), 0.0, minutes, []
        self.chance = random.Random(0)

    def until(self, hour, light, stated=None):
        """`light` gives the colour at an hour, or None in the dark. `stated` gives what the camera's clock says."""
        while self.hour < hour:
            colour, now = light(self.hour), MIDNIGHT + self.hour * 3600
            arrival = Arrival(stated(now), now) if stated else Arrival(now)
            sight = Sight(arrival, None if colour else "too_dark", colour=colour)
            self.last = step(self.state, FrameSeen(1, sight, Finding("healthy") if colour else None))
            self.state = self.last.state
            self.alerts += [(alert.kind, alert.fault, self.hour) for alert in self.last.alerts]
            self.hour += self.minutes / 60 + self.chance.uniform(0, 0.002)
        return self

    def tell(self, **fields):
        self.state = step(self.state, GateChanged((), True, **fields)).state
        return self

    @property
    def kinds(self):
        return [(kind, fault) for kind, fault, _ in self.alerts]


def timer(on, hours):
    return lambda hour: LAMP if (hour - on) % 24 < hours else None


@pytest.mark.parametrize("minutes", [1, 10, 30, 55])
@pytest.mark.parametrize(("on", "hours"), [(6, 18), (20, 12), (3.4, 20), (0, 24)])
def test_a_lamp_that_fails_in_its_day_is_reported_within_two_hours_and_once(minutes, on, hours):
    fails = 4 * 24 + on + 6
    watch = Watch(minutes).until(fails, timer(on, hours)).until(fails + 5, lambda _: None)
    assert watch.kinds == [("fault", "lamp_off")] and watch.alerts[0][2] <= fails + 2
    assert watch.until(fails + 96, timer(on, hours)).kinds[1:] == [("fault_cleared", "lamp_off")]


@pytest.mark.parametrize("minutes", [1, 10, 30, 55])
@pytest.mark.parametrize(("light", "fault", "due"), [(LAMP, "lamp_on", 114), (None, "lamp_off", 102)])
def test_a_switch_that_never_comes_is_reported_within_two_hours(minutes, light, fault, due):
    watch = Watch(minutes).until(due - 1, timer(6, 12)).until(due + 8, lambda _: light)
    assert watch.kinds == [("fault", fault)] and due < watch.alerts[0][2] <= due + 2.05


@pytest.mark.parametrize("shift", [-1, 1])
def test_summer_time_and_a_short_visit_at_night_are_no_fault(shift):
    watch = Watch().until(5 * 24 + 1, timer(6, 12)).until(5 * 24 + 1.3, lambda _: LAMP)
    assert watch.until(12 * 24, timer(6 + shift, 12)).alerts == []


def test_a_flip_expects_short_days_and_then_learns_them():
    watch = Watch().until(5 * 24 + 10, timer(6, 18)).tell(lamp="flips").until(10 * 24 + 10, timer(8, 12))
    assert watch.alerts == []
    assert watch.until(10 * 24 + 23, lambda _: LAMP).kinds == [("fault", "lamp_on")]


@pytest.mark.parametrize(
    ("light", "fault", "count"),
    [(lambda _: LAMP, "lamp_on", 1), (timer(6, 18), "lamp_on", 2), (lambda _: None, "lamp_off", 1)],
    ids=["always on", "the timer was not changed", "never on"],
)
def test_each_long_day_or_night_after_a_flip_is_reported(light, fault, count):
    watch = Watch().until(30, timer(6, 18)).tell(lamp="flips").until(30 + 48, light)
    assert watch.kinds.count(("fault", fault)) == count and watch.alerts[0][2] <= 30 + 12 + 2.5


@pytest.mark.parametrize("minutes", [10, 30])
def test_a_lamp_that_fails_on_the_first_day_after_a_flip_is_reported_within_two_hours(minutes):
    watch = Watch(minutes).until(5 * 24 + 10, timer(6, 18)).tell(lamp="flips").until(6 * 24 + 13, timer(8, 12))
    assert watch.until(6 * 24 + 15, lambda _: None).kinds == [("fault", "lamp_off")]


def test_a_visit_in_the_first_night_after_a_flip_is_no_failed_lamp():
    watch = Watch().until(5 * 24 + 10, timer(6, 18)).tell(lamp="flips").until(5 * 24 + 23, timer(8, 12))
    assert watch.until(5 * 24 + 23.4, lambda _: LAMP).until(9 * 24, timer(8, 12)).alerts == []


def test_confirming_accepts_a_new_schedule():
    watch = Watch().until(5 * 24, timer(6, 18)).until(5 * 24 + 21, timer(6, 12))
    watch.tell(confirms=Standing(id=1, taken=0, status="healthy")).until(12 * 24, timer(6, 12))
    assert watch.kinds == [("fault", "lamp_off")] and not watch.state.faults


def test_a_window_gets_no_lamp_alert_however_punctual_its_dawn():
    def daylight(hour):
        height = math.sin((hour % 24 - 6) / 12 * math.pi)
        return (90 + 60 * height, 90 + 70 * height, 110 + 40 * height) if height > 0 else None

    watch = Watch().until(6 * 24 + 18, daylight).until(6 * 24 + 23, lambda _: LAMP)
    assert watch.until(7 * 24 + 13, daylight).until(8 * 24, lambda _: None).alerts == []


@pytest.mark.parametrize("hours", [8, -8, -5 * 365 * 24, -24 * 365 * 24])
def test_a_wrong_clock_is_reported_once_and_its_frames_are_timed_as_they_arrive(hours):
    watch = Watch().until(2, timer(0, 24), lambda now: now).until(30, timer(0, 24), lambda now: now + hours * 3600)
    assert watch.kinds == [("fault", "wrong_clock")] and watch.last.is_current
    assert watch.state.clock.hour == pytest.approx(MIDNIGHT / 3600 + 30, abs=0.3)
    assert watch.until(32, timer(0, 24), lambda now: now).kinds[1:] == [("fault_cleared", "wrong_clock")]


def test_a_backlog_and_the_end_of_summer_time_are_no_wrong_clock():
    backlog = Watch(1).until(1, timer(0, 24), lambda now: MIDNIGHT - 59 * 3600 + (now - MIDNIGHT) * 60)
    assert backlog.alerts == [] and backlog.last.is_current
    autumn = Watch().until(2, timer(0, 24), lambda now: now).until(5, timer(0, 24), lambda now: now - 3600)
    assert autumn.alerts == [] and autumn.last.is_current
