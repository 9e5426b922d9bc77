"""Real cameras through `replay`, with one set of settings. Painted and tinted frames are simulations."""

from datetime import date, datetime

import numpy as np
import pytest
from PIL import Image

from grow_narrator.evals.cameras.edits import MARK_COLOURS, paint_marks, remove_plants
from grow_narrator.tent.replay import Replay

pytestmark = pytest.mark.slow

# As the collection's SOURCES.md lists them.
DARK_OR_INFRARED = {
    "ficus": "0 7 20 38 45 50 62 75 80 99-100 119 124 137 143",
    "waibel": "12-25 49-61 85-96 120-122 124-132",
    "dongo": "0-3 10-15 22-26 32-38 44-49 55-60 67-72 79-84 91-97 103-110 115-119 127-133 139-145 151-157 163-169 "
    "174-181 187-192",
}


@pytest.fixture
def replay(tent):
    def run(folder, until):
        archive = Replay(tent, folder, folder.name, "cannabis", until and date.fromisoformat(until))
        readings = [archive.read(file) for file in archive.files]
        alerts = [alert for reading in readings for alert in tent.history.alerts.of_reading(reading.id)]
        return readings, [(alert.kind, str(alert.time.date())) for alert in alerts if alert.kind != "learning"]

    return run


@pytest.fixture
def repainted(photos, tmp_path):
    def paint(name, first, last, change):
        folder = tmp_path / f"painted {name}"
        folder.mkdir()
        for path in (photos / f"timelapse_{name}").glob("*.jpg"):
            if first <= path.stem[:8] <= last:
                change(Image.open(path), datetime.fromisoformat(path.stem)).save(folder / path.name, quality=92)
        return folder

    return paint


def ramp(time, start, days):
    return float(np.clip((time - start).total_seconds() / 86400 / days, 0, 1))


def under(light):
    return lambda picture, _: Image.fromarray((np.asarray(picture) * np.array(light)).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("until", ["2024-12-26", "2024-12-22"])
@pytest.mark.parametrize("plant", ["c1", "c3"])
def test_hemp_is_quiet_while_it_grows_and_alerts_when_it_wilts(replay, photos, plant, until):
    readings, alerts = replay(photos / f"timelapse_hemp_{plant}", until)
    print(plant, until, alerts)
    growing = [one.verdict.status for one in readings if until < str(one.time.date()) < "2025-01-02"]
    assert len(growing) > 30 and growing.count("healthy") >= 0.85 * len(growing)
    assert [day for _, day in alerts if day < "2025-01-02"] == []
    if plant == "c3":
        assert [kind for kind, _ in alerts] == ["opened"]
        assert alerts[0][1] <= "2025-01-05"
        assert readings[-1].verdict.changes == ("droop",)


@pytest.mark.parametrize(
    ("name", "until"), [("ficus", "2020-04-01"), ("waibel", "2021-04-29"), ("dongo", "2021-07-25")]
)
def test_healthy_plants_raise_no_alert(replay, photos, name, until):
    readings, alerts = replay(photos / f"timelapse_{name}", until)
    spans = [[int(end) for end in span.split("-")] for span in DARK_OR_INFRARED[name].split()]
    unlit = {number for span in spans for number in range(span[0], span[-1] + 1)}
    later = [one.verdict.status for n, one in enumerate(readings) if str(one.time.date()) > until and n not in unlit]
    print(name, later.count("healthy"), "of", len(later))
    assert alerts == []
    assert later.count("healthy") >= 0.85 * len(later) > 0
    assert sum(readings[number].verdict.status != "unreadable" for number in unlit) <= 1


def test_greyish_leaves_in_changing_daylight_are_not_yellowing(replay, repainted):
    _, alerts = replay(repainted("ficus", "20200408", "20200421", lambda picture, _: picture), "2020-04-09")
    assert alerts == []


def test_one_small_pot_that_collapses_is_outlined_and_grey_nights_are_nights(replay, photos, tent):
    readings, alerts = replay(photos / "timelapse_hughes", "2021-06-17")
    print(alerts)
    assert {one.verdict.status for one in readings if not 3 < one.time.hour < 21} == {"unreadable"}
    assert alerts[0] == ("opened", "2021-06-22") and "cleared" not in dict(alerts)
    region = next(one for one in readings if one.episode_id).verdict.region
    assert 0.55 < region.left < region.right < 0.8 and 0.55 < region.top < region.bottom < 0.9


def test_a_canopy_that_filled_the_view_and_has_gone_is_no_move(replay, repainted):
    def removed(picture, time):
        return remove_plants(picture) if time > datetime(2021, 4, 30) else picture

    readings, alerts = replay(repainted("waibel", "20210428", "20210430", removed), "2021-04-29")
    assert alerts[0] == ("opened", "2021-04-30")
    assert any("lost_canopy" in one.verdict.changes for one in readings)


def test_a_canopy_that_yellows_over_three_days_alerts(replay, repainted):
    def yellowed(picture, time):
        hsv = np.asarray(picture.convert("HSV")).astype(float)
        is_leaf = (hsv[..., 0] > 45) & (hsv[..., 0] < 125) & (hsv[..., 1] > 25)
        hsv[..., 0] += is_leaf * (40 - hsv[..., 0]) * ramp(time, datetime(2020, 4, 5), 3)
        return Image.frombytes("HSV", picture.size, hsv.astype(np.uint8).tobytes()).convert("RGB")

    readings, alerts = replay(repainted("ficus", "20200329", "20200409", yellowed), "2020-04-01")
    print(alerts)
    assert alerts[0][0] == "opened"
    assert "2020-04-05" <= alerts[0][1] <= "2020-04-08"
    assert "yellowing" in readings[-1].verdict.changes


@pytest.mark.parametrize("days", [0.01, 3])
def test_a_cast_over_the_whole_frame_is_one_camera_fault_and_no_plant_alert(replay, repainted, days):
    def cast(picture, time):
        return under(1 + np.array([0.2, 0.05, -0.3]) * ramp(time, datetime(2020, 4, 5), days))(picture, time)

    _, alerts = replay(repainted("ficus", "20200329", "20200410", cast), "2020-04-01")
    assert [kind for kind, _ in alerts] == ["fault"]


@pytest.mark.parametrize("lamp", [(1, 0.4, 0.9), (1, 0.72, 0.35)], ids=["purple", "amber"])
def test_wilting_is_seen_under_a_coloured_lamp(replay, repainted, lamp):
    _, alerts = replay(repainted("hemp_c3", "20241224", "20250109", under(lamp)), "2024-12-26")
    print(alerts)
    assert [kind for kind, _ in alerts] == ["opened"]
    assert alerts[0][1] >= "2025-01-02"


def test_with_no_confirmation_no_frame_is_healthy(replay, photos):
    readings, alerts = replay(photos / "timelapse_waibel", None)
    assert {reading.verdict.status for reading in readings} == {"learning", "unreadable"}
    assert alerts == []


@pytest.mark.parametrize("kind", MARK_COLOURS)
def test_marks_on_hemp_alert_before_they_cover_a_quarter_of_its_leaves(replay, repainted, kind):
    def marked(picture, time):
        return paint_marks(picture, kind, 0.25 * ramp(time, datetime(2024, 12, 27), 4), 0)

    readings, alerts = replay(repainted("hemp_c3", "20241224", "20241230", marked), "2024-12-26")
    print(kind, alerts)
    assert alerts[0][0] == "opened" and "marks" in readings[-1].verdict.changes
