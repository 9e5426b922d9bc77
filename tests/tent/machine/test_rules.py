"""Seeded random events, against the five rules. Every expectation comes from the events, and not from the state."""

import random
from collections import Counter

import pytest

from grow_narrator.tent.machine.clock import Arrival
from grow_narrator.tent.machine.events import (
    Finding,
    FrameSeen,
    GateChanged,
    GrabFailed,
    Memory,
    Sight,
    TimePassed,
    Undone,
    VerdictPosted,
)
from grow_narrator.tent.machine.state import CameraState, Standing
from grow_narrator.tent.machine.step import step
from grow_narrator.tent.machine.view import view_of

HOUR, START = 3600, 1_800_000_000
KINDS = ("droop", "yellowing", "lost_canopy")
SILENCE, STANDS_FOR = 21 * HOUR, 22 * HOUR
SEEDS, LIVES, EVENTS = 4, 100, 260


class Life:
    """One camera, with a stand-in for its health gate that remembers what it last saw."""

    def __init__(self, chance, is_posted):
        self.chance, self.is_posted, self.state, self.now = chance, is_posted, CameraState(), START
        self.lasting, self.has_baseline, self.count = (), True, 0
        self.newest, self.misdated_in_a_row, self.wrong_by = None, 0, 0
        self.readable, self.lost_reference = {}, set()

    def arrival(self):
        """Returns it with whether it is certainly late or in the future."""
        chance = self.chance
        if chance.random() < 0.03:
            self.wrong_by = chance.choice([0, 0, 0, 8 * HOUR, -30 * HOUR, -27 * 365 * 24 * HOUR])
        stated = self.now + self.wrong_by + chance.choice([0] * 12 + [12 * HOUR, -HOUR / 2, -48 * HOUR])
        self.misdated_in_a_row = self.misdated_in_a_row + 1 if stated != self.now else 0
        is_out_of_order = stated > self.now or (self.newest is not None and stated < self.newest)
        self.newest = self.now if stated == self.now else self.newest
        # From the third in a row, the camera's clock may have been shown to be wrong.
        return Arrival(stated, self.now), is_out_of_order and self.misdated_in_a_row < 3

    def frame(self):
        chance, (arrival, is_misdated) = self.chance, self.arrival()
        if chance.random() < 0.3:
            unreadable = chance.choice(["too_dark"] * 4 + ["blocked", "colour_cast", "smeared", "banded"])
            return FrameSeen(self.count, Sight(arrival, unreadable, colour=(90, 90, 90))), is_misdated
        sight = Sight(arrival, None, chance.choice([7, self.count]), (120, 130, 110))
        lasting = self.lasting if chance.random() < 0.8 else tuple(chance.sample(KINDS, chance.choice([0, 0, 1, 2])))
        if chance.random() < 0.08:
            judged = Finding("unreadable", reason=chance.choice(["resized", "colour_cast"]), is_fault=True)
            return FrameSeen(self.count, sight, judged, self.lasting), is_misdated
        if not self.has_baseline or chance.random() < 0.01:
            return FrameSeen(self.count, sight, Finding("learning")), is_misdated
        judged = Finding("worth_your_eyes", lasting) if lasting else Finding("healthy")
        return FrameSeen(self.count, sight, judged, lasting), is_misdated

    def post(self):
        arrival, is_misdated = self.arrival()
        finding = self.chance.choice(
            [Finding("healthy")] * 3
            + [Finding("finding", ("late_blight",)), Finding("finding", ("thrips",)), Finding("worth_your_eyes")]
            + [Finding("no_plant"), Finding("unreadable", reason="too_dark"), Finding("unreadable", is_fault=True)]
        )
        return VerdictPosted(self.count, arrival, finding), is_misdated

    def act(self):
        chance, standing = self.chance, self.state.plants.standing
        answers, lasting = chance.random() < 0.4, tuple(kind for kind in self.lasting if chance.random() < 0.5)
        if standing and chance.random() < 0.5:
            return GateChanged(
                (), True, answers, confirms=Standing(id=standing.id, taken=standing.taken, status="healthy")
            )
        has_baseline = self.has_baseline and chance.random() < 0.7
        lamp = chance.choice(["as_before", "will_change", "flips"])
        return GateChanged(lasting if has_baseline else (), has_baseline, answers, lamp=lamp)

    def next_event(self):
        self.count += 1
        self.now += self.chance.choice([1, 60, 600, 600, HOUR, HOUR, 3 * HOUR, 3 * HOUR, 30 * HOUR])
        roll = self.chance.random()
        if roll < 0.12:
            return GrabFailed(), False
        if roll < 0.2:
            return TimePassed(self.now, SILENCE), False
        if self.is_posted:
            return self.post()
        return (self.act(), False) if roll < 0.3 else self.frame()


def finding_in(event):
    return event.finding if isinstance(event, VerdictPosted) else getattr(event, "judged", None)


def check_faults_and_plants_are_separate(life, before, event, outcome, met):
    after, finding = outcome.state, finding_in(event)
    if not isinstance(event, GateChanged) and (not finding or finding.status == "unreadable"):
        assert after.plants == before.plants
    begun = [fault for fault in after.faults if fault not in before.faults]
    assert [alert.fault for alert in outcome.alerts if alert.kind == "fault"] == begun
    met["a fault during another"] += bool(begun and before.faults)
    if isinstance(event, GrabFailed | TimePassed):
        assert set(before.faults) <= set(after.faults) and after.latest_id == before.latest_id
    view = view_of(after, life.now, SILENCE, STANDS_FOR)
    assert view.reading_id or not after.latest_id
    if after.plants.changes:
        assert view.leads_with == "reading" and after.plants.standing.status in ("finding", "worth_your_eyes")
        met["a fault during an episode"] += bool(after.faults)


def check_only_recovery_or_an_answer_closes(life, before, event, outcome, met):
    was, now, kinds = before.plants.changes, outcome.state.plants.changes, [one.kind for one in outcome.alerts]
    finding = finding_in(event)
    has_moved = finding and finding.status == "learning"
    is_answer = isinstance(event, GateChanged) and event.answers_the_episode
    if is_answer:
        life.lost_reference.clear()
    elif isinstance(event, GateChanged) or (has_moved and outcome.is_current and not outcome.says.reason):
        life.lost_reference |= set(was) - set(event.lasting)
    assert life.lost_reference <= set(now)
    if was and not now:
        assert is_answer or (finding.status == "healthy" and not finding.changes)
        met["closed by an answer" if is_answer else "closed by recovery"] += 1
    assert kinds.count("opened") == (bool(now) and not was)
    assert kinds.count("cleared") == (bool(was) and not now and not is_answer)
    met["outlasted its reference"] += bool(life.lost_reference)


def check_healthy_needs_a_recent_readable_frame(life, before, event, outcome, met):
    state = outcome.state
    if (finding := finding_in(event)) and finding.status != "unreadable":
        arrival = event.arrival if isinstance(event, VerdictPosted) else event.sight.arrival
        life.readable[event.id] = arrival.arrived
    for later in (0, 5 * HOUR, 23 * HOUR):
        view = view_of(state, life.now + later, SILENCE, STANDS_FOR)
        if view.leads_with == "reading" and state.plants.standing and state.plants.standing.status == "healthy":
            assert life.now + later - life.readable[view.reading_id] <= STANDS_FOR
            assert not state.plants.changes and not {"no_picture", "frozen", "resized"} & set(state.faults)
            met["an all-clear"] += 1


def check_a_misdated_item_closes_and_hides_nothing(before, outcome, met):
    after = outcome.state
    assert set(before.plants.changes) <= set(after.plants.changes)
    assert set(before.faults) - {"wrong_clock"} <= set(after.faults)
    assert (after.clock.last_taken, after.latest_id) == (before.clock.last_taken, before.latest_id)
    assert after.plants.standing == before.plants.standing or after.plants.standing.status != "healthy"
    met["misdated during an episode"] += bool(before.plants.changes)


def check_undo_restores_exactly(life, before, outcome, met):
    undone = step(outcome.state, Undone(Memory.of(before, outcome.state), life.lasting, life.has_baseline))
    assert sorted(undone.state.faults) == sorted(before.faults) and not undone.alerts
    assert undone.state.model_dump(exclude={"faults"}) == before.model_dump(exclude={"faults"})
    met["undone"] += outcome.state != before


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_rules_hold_through_random_events(seed):
    assert SEEDS * LIVES * EVENTS >= 100_000
    chance, met = random.Random(seed), Counter()
    for number in range(LIVES):
        life = Life(chance, is_posted=number % 3 == 0)
        for _ in range(EVENTS):
            (event, is_misdated), before = life.next_event(), life.state
            stored = before.model_dump_json()
            outcome = step(before, event)
            assert before.model_dump_json() == stored and outcome.state.clock.hour >= before.clock.hour
            check_faults_and_plants_are_separate(life, before, event, outcome, met)
            check_only_recovery_or_an_answer_closes(life, before, event, outcome, met)
            check_healthy_needs_a_recent_readable_frame(life, before, event, outcome, met)
            if is_misdated:
                check_a_misdated_item_closes_and_hides_nothing(before, outcome, met)
            if isinstance(event, GateChanged):
                check_undo_restores_exactly(life, before, outcome, met)
                life.lasting, life.has_baseline = event.lasting, event.has_baseline
            elif isinstance(event, FrameSeen) and outcome.is_current and not outcome.says.reason:
                life.lasting, life.has_baseline = event.lasting, event.judged.status != "learning"
            life.state = CameraState.model_validate_json(outcome.state.model_dump_json())
    # Each rule must have met the case that it is about.
    assert len(met) == 8 and min(met.values()) > 50, met
