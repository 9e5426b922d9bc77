"""Notes, faults, wrong clocks and undo, through the real gate and history. None may hide or end a real problem."""

import os
import time
from datetime import date, datetime, timedelta

import pytest
from PIL import ImageChops

from grow_narrator.evals.scenes import scene_jpeg, tent_scene, write_time_lapse
from grow_narrator.host.errors import InputError
from grow_narrator.tent.alerts.courier import Courier
from grow_narrator.tent.replay import Replay
from grow_narrator.tent.store.frames import as_jpeg
from grow_narrator.tent.watching.watcher import Watcher
from grow_narrator.verdicts.verdict import Verdict

BLIGHT = {"status": "finding", "conditions": ["late_blight"]}
HEALTHY = {"status": "healthy"}


@pytest.fixture
def wilted(watched):
    watched.feed(5, droop=1)
    assert watched.alerts == ["opened"]
    return watched


@pytest.fixture
def post(tent):
    def send(fields, hours=None):
        stated = {} if hours is None else {"time": datetime.now() + timedelta(hours=hours)}
        return tent.post_verdict(Verdict.parse(fields | stated | {"camera": "Row", "crop": "tomato"}), "test")

    return send


@pytest.fixture
def drop(tent, tmp_path, monkeypatch):
    """Put a frame in a watched folder, named for a time, and read the folder."""
    monkeypatch.setattr("grow_narrator.tent.sources.folder.SETTLE_SECONDS", 0)
    (folder := tmp_path / "camera").mkdir()
    tent.add_camera("Folder", str(folder))

    def put(named, keeps_its_date=False, **scene):
        (path := folder / f"{named:%Y%m%dT%H%M%S}.jpg").write_bytes(
            scene_jpeg(seed=len(list(folder.iterdir())), **scene)
        )
        if keeps_its_date:
            os.utime(path, (named.timestamp(), named.timestamp()))
        time.sleep(0.02)  # A file's change time comes from a coarser clock than the scan's.
        return list(tent.intake.poll("Folder"))

    return put


def ago(hours):
    return datetime.now() - timedelta(hours=hours)


def alerts(tent):
    return [(one.kind, one.fault) for one in tent.history.alerts.undelivered("log") if one.kind != "learning"]


def everything(tent):
    """All that decides what a camera says next."""
    history, camera = tent.history, tent.history.cameras.get("Tent")
    labelled = history.database.all("SELECT id FROM readings WHERE labelled")
    unrestored = {"age_seconds", "recent", "recently_flagged", "undoable_note", "undo_label"}
    status = tent.status("Tent").model_dump(exclude=unrestored)
    episodes = [one.model_dump(exclude={"frames"}) for one in history.episodes.latest()]
    return camera.state, history.gates.load(camera.id), episodes, [row[0] for row in labelled], status


@pytest.mark.parametrize("act", ["trained", "late_flower", "harvest", "moved", "confirm", "bump"])
def test_a_wilt_outlasts_whatever_does_not_answer_it(wilted, tent, act):
    def frame(seed):
        return as_jpeg(ImageChops.offset(tent_scene(seed=seed, droop=1), 130 if act == "bump" else 0, 0))

    if act != "bump":
        tent.confirm("Tent") if act == "confirm" else tent.note("Tent", act)
    for seed in range(16):
        assert wilted.feed(content=frame(seed))[0].verdict.is_flagged
    (episode,) = tent.history.episodes.latest()
    assert tent.status("Tent").problem and not episode.closed and "cleared" not in wilted.alerts
    assert tent.reviews.answer(episode.id, "fine").episode.closed
    assert not tent.status("Tent").verdict.is_flagged


def test_the_command_asks_only_on_a_terminal(wilted, tent, cli):
    assert "stays open" in cli("note", "Tent", "defoliated", stdin="2\n").stderr
    assert tent.status("Tent").problem
    cli("confirm", "Tent", "--close-episode")
    assert not tent.status("Tent").problem
    cli("note", "Tent", "--undo")
    assert tent.status("Tent").problem


@pytest.mark.parametrize("closes", [False, True])
@pytest.mark.parametrize("act", ["trained", "flip", "harvest", "confirm"])
def test_undoing_a_note_restores_everything(wilted, tent, act, closes):
    before = everything(tent)
    tent.confirm("Tent", closes_episode=closes) if act == "confirm" else tent.note("Tent", act, closes_episode=closes)
    assert everything(tent) != before
    tent.undo_note("Tent")
    assert everything(tent) == before
    with pytest.raises(InputError, match="no note to undo"):
        tent.undo_note("Tent")
    wilted.feed(14)
    assert wilted.alerts == ["opened", "cleared"]


def test_a_wrong_note_can_be_undone_some_frames_later_but_not_days_later(wilted, tent):
    tent.note("Tent", "harvest", closes_episode=True)
    wilted.feed(2, droop=1)
    assert "droop" in tent.undo_note("Tent").verdict.changes
    assert wilted.feed(droop=1)[0].verdict.region and wilted.alerts == ["opened"]
    tent.note("Tent", "flip")
    wilted.feed(2, every=25, droop=1)
    with pytest.raises(InputError, match="two days"):
        tent.undo_note("Tent")


@pytest.mark.parametrize("answer", ["fine", "problem", "unsure"])
def test_undoing_an_answer_restores_everything(wilted, tent, answer):
    before = everything(tent)
    assert before[-1]["reading"]["has_heat_map"]
    tent.reviews.answer(1, answer)
    tent.reviews.undo()
    assert everything(tent) == before


def test_undo_takes_back_the_answer_that_it_names(wilted, tent):
    wilted.feed(14)
    wilted.feed(6, yellow=1)
    tent.reviews.answer(1, "fine")
    tent.reviews.answer(2, "problem")
    assert tent.reviews.undo(1).answer is None and tent.history.episodes.get(2).answer == "problem"
    assert "droop" not in tent.history.gates.load(1).adjustments.tolerance
    tent.reviews.undo(2)
    assert tent.history.gates.load(1).adjustments.tolerance == {} and tent.status("Tent").problem


def test_a_camera_that_goes_quiet_still_shows_its_wilt_and_how_old_that_is(wilted, tent):
    for _ in range(3):
        tent.monitor.record_failure(1, "unplugged")
    status = tent.status("Tent")
    assert (status.verdict.changes, status.fault, status.reading.id) == (
        ("droop",),
        "no_picture",
        wilted.readings[-1].id,
    )
    assert status.reading.has_frame and "days ago" in status.age and "no new pictures" in status.narration


def test_one_fault_hides_no_other(watched, tent):
    watched.feed(5, light=(1.15, 1, 0.7))
    for _ in range(10):
        tent.monitor.record_failure(1, "unplugged")
    assert alerts(tent) == [("fault", "colour_cast"), ("fault", "no_picture")]
    status = tent.status("Tent")
    assert status.stale and status.faults == ["colour_cast", "no_picture"] and status.reading.has_frame


def test_a_failed_lamp_is_told_as_that(make_rig, tent):
    rig, sent = make_rig(start=ago(3 * 24 + 11)).confirmed(), []
    for _ in range(3):
        rig.feed(8, every=1, light=(0.04, 0.04, 0.04))
        rig.feed(16, every=1)
    rig.feed(8, every=1, light=(0.04, 0.04, 0.04))
    rig.feed(4, every=1)
    rig.feed(2, every=1, light=(0.04, 0.04, 0.04))
    Courier(tent, "log", sent.append).deliver()
    assert (sent[-1].alert.title, rig.alerts) == ("Tent: the lamp is off", ["fault"])
    status = tent.status("Tent")
    assert "usually on" in sent[-1].text and sent[-1].text in status.narration and status.needs_a_look


def test_a_posted_all_clear_from_the_future_hides_and_closes_nothing(post, tent):
    post(HEALTHY, 8)
    post(BLIGHT, 0)
    post(HEALTHY, 8)
    assert alerts(tent) == [("fault", "wrong_clock"), ("opened", None)]
    assert tent.status("Row").verdict.conditions == ("late_blight",)


@pytest.mark.parametrize("hours", [-0.5, -48, -24 * 400])
def test_a_late_posted_all_clear_closes_nothing(post, tent, hours):
    post(BLIGHT)
    for later in range(4):
        post(HEALTHY, hours + later / 100)
    assert alerts(tent) == [("opened", None)] and tent.status("Row").verdict.is_flagged


def test_a_vaguer_alarm_is_no_new_kind_of_change(post, tent):
    post({"status": "finding", "conditions": ["spider_mites"]})
    post({"status": "worth_your_eyes"})
    post({"status": "no_plant"})
    assert alerts(tent) == [("opened", None)] and tent.status("Row").verdict.is_flagged


@pytest.mark.parametrize(("days", "expected"), [(1.5, []), (3, [("fault", "no_picture")])])
def test_a_posted_camera_that_falls_silent_is_reported_once(post, tent, monkeypatch, days, expected):
    post(HEALTHY)
    monkeypatch.setattr("grow_narrator.tent.monitor.now", lambda: ago(-24 * days).astimezone())
    assert Watcher(tent).once() and Watcher(tent).once()
    assert alerts(tent) == expected


def test_one_frame_from_the_future_hides_no_later_one(drop, tent):
    for hours in range(40, 16, -2):
        drop(ago(hours), keeps_its_date=True)
    tent.confirm("Folder")
    drop(ago(-12), keeps_its_date=True)
    for hours in range(16, 4, -2):
        drop(ago(hours), keeps_its_date=True, droop=1)
    assert alerts(tent) == [("fault", "wrong_clock"), ("opened", None)]


@pytest.mark.parametrize(("year", "expected"), [(2000, [("fault", "wrong_clock")]), (2021, [])])
def test_fresh_frames_with_old_names_are_not_a_camera_that_has_stopped(drop, tent, year, expected):
    for minute in range(4):
        assert len(drop(datetime(year, 1, 1, 0, 10 * minute))) == 1
    assert alerts(tent) == expected


@pytest.mark.parametrize("keeps_its_date", [False, True])
def test_an_old_photo_copied_in_changes_nothing(drop, tent, keeps_its_date):
    (latest,) = drop(ago(0))
    drop(ago(24 * 300), keeps_its_date)
    status = tent.status("Folder")
    assert (alerts(tent), status.reading.id, status.stale) == ([], latest.id, False)


def test_a_new_camera_of_a_removed_ones_name_starts_afresh(post, tent, tmp_path):
    post(BLIGHT)
    tent.remove_camera("Row")
    tent.add_camera("Row", str(tmp_path))
    status = tent.status("Row")
    assert (status.problem, status.reading, alerts(tent)) == (None, None, [])


def test_a_removed_archive_can_be_replayed(tent, tmp_path):
    write_time_lapse(tmp_path / "grow", datetime(2026, 3, 1), range(0, 30, 6), lambda _: {})
    for _ in range(2):
        archive = Replay(tent, tmp_path / "grow", "Old", None, date(2026, 3, 1))
        assert [archive.read(file) for file in archive.files][-1].verdict.status == "healthy"
        assert tent.status("Old").confirmed
        tent.remove_camera("Old")


def test_a_later_answer_takes_back_fine(wilted, tent):
    tent.reviews.answer(1, "fine")
    assert not tent.reviews.answer(1, "problem").episode.closed
    assert wilted.feed(14, droop=1)[-1].verdict.changes == ("droop",)


def test_undoing_fine_reopens_its_episode_even_after_a_new_baseline(wilted, tent):
    tent.reviews.answer(1, "fine")
    tent.confirm("Tent")
    assert not tent.reviews.undo(1).closed
    assert wilted.feed(14, droop=1)[-1].verdict.is_flagged


def test_a_held_alert_claims_to_see_nothing_and_says_how_it_ends(wilted, tent):
    tent.note("Tent", "trained")
    assert wilted.feed(14)[-1].verdict.changes == ()
    assert "confirm again and close the alert" in tent.status("Tent").narration
    assert tent.confirm("Tent", closes_episode=True).reading.verdict.status == "healthy"


def test_undo_refuses_to_take_back_another_note_than_it_names(watched, tent):
    tent.note("Tent", "flip")
    tent.note("Tent", "harvest")
    with pytest.raises(InputError, match="latest note is 'harvest'"):
        tent.undo_note("Tent", "flip")
    assert tent.status("Tent").undo_label == "Undo: I harvested"
    undone = tent.undo_note("Tent", "harvest")
    assert undone.stage == "flower" and undone.undoable_note is None


@pytest.mark.parametrize("act", ["review", "note", "confirm"])
def test_the_grower_can_close_a_posted_episode_and_undo_that(post, tent, act):
    post(BLIGHT)
    assert tent.note("Row", "trained").problem
    if act == "review":
        tent.reviews.answer(1, "fine")
    else:
        tent.note("Row", "harvest", closes_episode=True) if act == "note" else tent.confirm("Row", closes_episode=True)
    assert tent.history.episodes.get(1).closed and not tent.status("Row").problem
    tent.reviews.undo() if act == "review" else tent.undo_note("Row")
    assert not tent.history.episodes.get(1).closed and tent.status("Row").problem
    post(HEALTHY)
    assert alerts(tent) == [("opened", None), ("cleared", None)]


def test_an_all_clear_from_before_a_misdated_alarm_closes_nothing(post, tent):
    post(HEALTHY, -1)
    post(BLIGHT, 1)
    post(HEALTHY, -0.8)
    assert tent.status("Row").problem and tent.status("Row").verdict.is_flagged


def test_a_posted_camera_keeps_its_episode_when_it_is_given_a_source(post, tent, tmp_path, photo, monkeypatch):
    monkeypatch.setattr("grow_narrator.tent.sources.folder.SETTLE_SECONDS", 0)
    post(BLIGHT)
    tent.change_camera("Row", source=str(photo.parent))
    assert tent.check_now("Row").problem


def test_a_folder_that_never_gets_a_frame_is_reported(drop, tent, monkeypatch):
    assert Watcher(tent).once() and alerts(tent) == []
    monkeypatch.setattr("grow_narrator.tent.monitor.now", lambda: ago(-22).astimezone())
    assert Watcher(tent).once() and alerts(tent) == [("fault", "no_picture")]
