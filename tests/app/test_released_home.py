"""A home that the released version stored opens whole. `as_released.json` is what that version printed from it.

Later versions may add fields. Never make the archive again: when a format changes, write a migration.
"""

import io
import json
import tarfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from PIL import Image

from grow_narrator import Narrator
from grow_narrator.evals.cameras.edits import paint_marks
from grow_narrator.evals.scenes import scene_jpeg, tent_scene, write_time_lapse
from grow_narrator.tent.sources.frames import Frame
from grow_narrator.tent.store.frames import as_jpeg
from grow_narrator.training.packs.datasets import read_dataset
from grow_narrator.vision.decode import decode

ARCHIVE = Path(__file__).parents[1] / "data" / "home-3eb1d60.tar.xz"


@pytest.fixture(autouse=True)
def released(home):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(home.parent, filter="data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")  # As where it was stored, since its frames' times have no zone.
        time.tzset()
        yield json.loads((home.parent / "as_released.json").read_text())
    time.tzset()


def as_far_as(old, new):
    """`new`, less any fields that `old` lacks."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: as_far_as(old[name], new[name]) for name in old if name in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def test_its_history_reviews_cameras_and_packs_read_as_they_did(released, cli):
    packs = [pack for pack in cli("pack", "list", "--json").lines if pack["crop"] in ("fig", "okra")]
    now = {command: cli(*command.split()).lines for command in released["commands"]}
    assert as_far_as(released["commands"], now) == released["commands"]
    assert as_far_as(released["packs"], packs) == released["packs"]
    assert as_far_as(released["cameras"], cli("camera", "list", "--json").lines) == released["cameras"]


def test_its_baseline_and_what_its_reviews_taught_still_judge_new_frames(released, cli, tmp_path):
    for hours, scene in (
        (range(140, 152, 4), {"yellow": 0.6}),
        (range(152, 184, 4), {}),
        (range(184, 208, 4), {"droop": 0.9}),
    ):
        write_time_lapse(tmp_path / "next", datetime(2026, 3, 1), hours, lambda _, scene=scene: scene)
    lines = cli("replay", tmp_path / "next", "--camera", "Tent", "--json").lines
    judged = [[line["verdict"]["status"], line["verdict"].get("changes", []), line["alert"]] for line in lines]
    assert judged == released["next_frames"]
    # The fading that was called fine passes, and the droop is known for the one that was called a problem.
    assert judged[0][0] == "healthy" and "like_marked" in judged[-1][1]


def test_its_confirmed_frames_are_measured_again_so_that_marks_are_seen():
    tent = Narrator().tent
    camera = tent.history.cameras.get("Tent")
    for hour in range(140, 164, 4):
        jpeg = as_jpeg(paint_marks(tent_scene(seed=hour), "brown", 0.25, 0))
        reading = tent.intake.ingest(camera, Frame(jpeg, datetime(2026, 3, 1) + timedelta(hours=hour), "test"))
    assert "marks" in reading.verdict.changes


def test_its_last_review_can_be_undone(released, cli):
    assert as_far_as(released["undone"], cli("review", "--undo", "--json").lines) == released["undone"]


def test_its_trained_and_imported_packs_give_the_same_scores(released):
    chain, picture = Narrator().chain, decode(scene_jpeg(yellow=0.5))
    for crop in ("fig", "okra"):
        assert chain.shadow(picture, crop).scores[0] == pytest.approx(released["scores"][crop], abs=0.005)


def test_its_pictures_examples_passwords_and_waiting_alert_are_there(home):
    narrator = Narrator()
    history = narrator.tent.history
    readings = history.readings.page(limit=99)
    pictures = [narrator.tent.pictures.jpeg(one.id, "marked") for one in readings if one.verdict.camera != "Row 4"]
    assert {Image.open(io.BytesIO(jpeg)).size for jpeg in pictures} == {(480, 360)} and len(pictures) == 43
    (example,) = read_dataset(home / "examples/manifest.csv", "fig", narrator.catalogue)
    assert example.label == "underwatering" and example.path.exists()
    porch = history.cameras.get("Porch").settings
    assert (porch.source, porch.headers) == ("http://me:secret@127.0.0.1:9/still", {"X-Token": "abc"})
    assert (porch.rotation, porch.region.bottom) == (90, 0.8)
    assert history.cameras.get("Gone", removed_too=True).id == 3
    assert [alert.title for alert in history.alerts.undelivered("webhook")] == ["Row 4: worth your eyes"]


def test_its_settings_catalogue_and_wording_baseline_apply(home, cli):
    narrator = Narrator()
    settings = narrator.settings
    assert (settings.mode, settings.tone, settings.lean) == ("plain", "brief", "fewer_misses")
    assert (settings.frame_budget_mb, settings.allowed_hosts) == (500, "plants.example")
    assert settings.receivers.urls["webhook"] == "http://127.0.0.1:9/plants"
    assert all(words in narrator.tent.status("Row 4").narration for words in ("tip blush", "close the vent"))
    assert narrator.verify({"status": "healthy"}, "It may be rosy tip or corn lice.").foreign == ("tip_blush", "thrips")
    cases = [{"verdict": json.loads(name)[0]} for name in json.loads((home / "wording.json").read_text())]
    report = cli("eval", "--count", 0, "--cases", "-", "--baseline", home / "wording.json", "--json", stdin=cases)
    assert report.lines[0]["wording"]["compared"] > 0
