import io
import time
from datetime import timedelta

import pytest
from PIL import Image, ImageChops

from grow_narrator.evals.scenes import scene_jpeg, tent_scene
from grow_narrator.host.errors import InputError
from grow_narrator.tent.status import status_of

DARK = {"light": (0.04, 0.04, 0.04)}


def jpeg(picture):
    file = io.BytesIO()
    picture.convert("RGB").save(file, "JPEG")
    return file.getvalue()


def statuses(readings):
    return {reading.verdict.status for reading in readings}


def test_it_learns_until_confirmed_and_reminds_daily(rig, tent):
    assert statuses(rig.feed(26)) == {"learning"}
    reminders = [alert.time for alert in tent.history.alerts.undelivered("log")]
    assert [later - reminders[0] for later in reminders[1:]] == [timedelta(days=1), timedelta(days=2)]
    assert tent.confirm("tent").confirmed
    assert statuses(rig.feed(3)) == {"healthy"}


def test_cameras_share_no_gate(watched, make_rig):
    assert statuses(make_rig("Other").feed(2)) == {"learning"}


def test_there_is_nothing_to_confirm_in_the_dark(rig, tent):
    rig.feed(2, **DARK)
    with pytest.raises(InputError, match="no readable frame"):
        tent.confirm("Tent")


@pytest.mark.parametrize(
    ("scene", "change"), [({"droop": 1}, "droop"), ({"yellow": 1}, "yellowing"), ({"tiers": 1}, "lost_canopy")]
)
def test_one_alert_as_it_opens_and_one_as_it_clears_across_restarts(watched, open_tent, scene, change):
    watched.feed(2)
    for _ in range(2):
        watched.feed(4, **scene)
        watched.tent = open_tent()
    assert change in watched.verdict.changes
    assert watched.verdict.region and not watched.verdict.conditions
    assert [kind for kind in watched.alerts if kind != "widened"] == ["opened"]
    assert statuses(watched.feed(4, **DARK)) == {"unreadable"}
    assert "cleared" not in watched.alerts
    watched.feed(12)
    assert watched.verdict.status == "healthy"
    assert watched.alerts.count("cleared") == 1


def test_a_new_kind_of_change_alerts_during_an_open_episode(watched):
    watched.feed(5, droop=0.85)
    before = watched.alerts
    watched.feed(5, droop=0.85, yellow=1)
    assert watched.alerts == [*before, "widened"]
    assert len(watched.tent.history.episodes.latest()) == 1


def test_one_startling_frame_is_neither_an_alert_nor_an_all_clear(watched):
    watched.feed(5)
    assert statuses(watched.feed(1, tiers=0)) == {"worth_your_eyes"}
    assert statuses(watched.feed(2)) == {"healthy"}
    assert watched.alerts == []


def test_a_slow_decline_does_not_become_the_baseline(watched):
    for step in range(80):
        watched.feed(1, every=6, droop=step / 100)
    assert watched.alerts[0] == "opened" and "cleared" not in watched.alerts


def test_leaves_that_fall_each_evening_are_compared_with_other_evenings(rig, tent):
    def day():
        rig.feed(3, every=2, **DARK)
        return rig.feed(6, every=2) + rig.feed(3, every=2, droop=0.8)

    for _ in range(3):
        day()
    tent.confirm("Tent")
    rig.feed(3, **DARK)  # The timer is moved by six hours.
    assert statuses(day() + day()) == {"healthy"}


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (tent_scene(**DARK), "too_dark"),
        (tent_scene().convert("L"), "colour_cast"),
        (
            ImageChops.multiply(tent_scene().convert("L").convert("RGB"), Image.new("RGB", (480, 360), "#f080c0")),
            "colour_cast",
        ),
        (tent_scene(light=(0.05, 0.05, 1)), "colour_cast"),
        (Image.new("RGB", (480, 360), "#486840"), "blocked"),
    ],
)
def test_frames_that_cannot_be_read(rig, picture, reason):
    rig.feed(content=jpeg(picture))
    assert (rig.verdict.status, rig.verdict.reason) == ("unreadable", reason)


def test_the_last_lit_verdict_stands_through_a_night_and_no_longer(watched, tent, plain):
    watched.feed(1)
    watched.feed(10, **DARK)
    status = status_of(tent.history, tent.history.cameras.get("Tent"), watched.time.timestamp())
    assert (status.verdict.status, status.verdict.age_hours, status.stale, watched.alerts) == ("healthy", 20, False, [])
    assert "20 hours ago" in plain.narrate(status.verdict).text
    watched.feed(6, **DARK)
    assert watched.alerts == ["fault"]
    assert (tent.status("Tent").fault, tent.status("Tent").problem) == ("too_dark", None)
    watched.feed(1)
    assert watched.alerts == ["fault", "fault_cleared"]


def test_a_stale_all_clear_is_not_shown_as_one(watched, tent):
    watched.feed(1)
    status = tent.status("Tent")
    assert status.stale and status.verdict.status == "unreadable" and "days ago" in status.narration


@pytest.mark.parametrize(
    ("feed", "reason"),
    [
        ({"content": scene_jpeg()}, "frozen"),
        ({"size": (320, 240)}, "resized"),
        ({"light": (1.15, 1, 0.7)}, "colour_cast"),
    ],
)
def test_a_camera_fault_is_reported_once(watched, feed, reason):
    watched.feed(9, **feed)
    assert (watched.verdict.reason, watched.verdict.camera_fault, watched.alerts) == (reason, True, ["fault"])
    watched.feed(1)
    assert (watched.verdict.status, watched.alerts) == ("healthy", ["fault", "fault_cleared"])


def test_confirming_accepts_a_new_lamp(watched, tent):
    watched.feed(6, light=(1, 0.5, 0.9))
    assert tent.confirm("Tent").fault is None
    assert statuses(watched.feed(4, light=(1, 0.5, 0.9))) == {"healthy"}


def test_a_camera_that_has_moved_learns_again_and_says_so(watched, tent):
    shifted = [watched.feed(content=jpeg(ImageChops.offset(tent_scene(seed=n), 90, 0)))[0] for n in range(4)]
    assert [one.verdict.status for one in shifted] == ["worth_your_eyes"] * 2 + ["learning"] * 2
    assert [alert.kind for alert in tent.history.alerts.of_reading(shifted[2].id)] == ["learning"]


def test_training_resets_shape_but_not_colour(watched, tent):
    watched.feed(2)
    tent.note("Tent", "trained")
    watched.feed(26, tiers=2)
    assert watched.alerts == []
    watched.feed(5, tiers=2, yellow=1)
    assert "yellowing" in watched.verdict.changes


def test_a_late_note_may_close_the_episode_that_it_explains(watched, tent):
    watched.feed(6, tiers=1)
    assert tent.status("Tent").problem
    assert not tent.note("Tent", "trained", closes_episode=True).problem
    assert statuses(watched.feed(6, tiers=1)) == {"healthy"}


def test_late_flower_allows_some_fading_and_sends_the_grower_to_the_buds(make_rig, tent):
    noted, other = make_rig("Noted").confirmed(), make_rig("Other").confirmed()
    tent.note("Noted", "late_flower")
    for one in (noted, other):
        one.feed(8, yellow=0.55)
    assert (noted.alerts, other.alerts) == ([], ["opened"])
    assert "buds need checking by hand" in tent.narrations.write_and_store(noted.readings[-1]).narration.text.lower()


@pytest.mark.parametrize(("note", "reminders"), [("harvest", 1), ("new_grow", 2), ("moved", 2)])
def test_notes_that_end_a_baseline(watched, tent, note, reminders):
    watched.feed(1)
    before = len(tent.history.alerts.undelivered("log"))
    tent.note("Tent", note)
    assert statuses(watched.feed(4, every=10)) == {"learning"}
    assert len(tent.history.alerts.undelivered("log")) - before == reminders


@pytest.mark.parametrize("jump", [timedelta(days=-9000), timedelta(hours=-1), timedelta(days=9000)])
def test_a_clock_that_jumps_loses_nothing_and_alerts_once(watched, tent, jump):
    watched.feed(4, droop=1)
    stored = tent.history.readings.page(limit=99)
    watched.time += jump
    watched.feed(4, every=0.3, droop=1)
    assert watched.alerts.count("opened") == 1 and "cleared" not in watched.alerts
    assert tent.history.readings.page(limit=99)[4:] == stored
    assert tent.status("Tent").reading.id == watched.readings[-1].id


def test_a_snooze_does_not_outlast_a_clock_set_back(rig, tent):
    tent.snooze("Tent", 1)
    state = tent.history.cameras.get("Tent").state
    assert [state.is_snoozed(time.time() + shift) for shift in (0, 3700, -86400)] == [True, False, False]
