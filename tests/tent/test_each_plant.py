"""One plant of several, marks on leaves, and frames that only seem readable, on drawn scenes."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from grow_narrator.evals.cameras import edits
from grow_narrator.evals.scenes import tent_scene
from grow_narrator.tent.store.frames import as_jpeg


def feed(rig, count, picture_of):
    return [rig.feed(content=as_jpeg(picture_of(len(rig.readings))))[0] for _ in range(count)]


def four(first=None, second=None):
    """Four plants, two by two. The first two are at the top left and the top right."""
    return lambda seed: edits.side_by_side([tent_scene(seed=seed, **scene or {}) for scene in (first, second, {}, {})])


@pytest.fixture
def crowded(rig, tent):
    feed(rig, 12, four())
    tent.confirm("Tent")
    feed(rig, 2, four())
    return rig


@pytest.mark.parametrize(("scene", "change"), [({"tiers": 0}, "lost_canopy"), ({"droop": 0.9}, "droop")])
def test_one_plant_of_four_raises_an_alert_that_outlines_it(crowded, scene, change):
    feed(crowded, 6, four(second=scene))
    region = crowded.verdict.region
    assert change in crowded.verdict.changes and crowded.alerts[0] == "opened"
    assert region.left >= 0.5 and region.bottom <= 0.5


@pytest.mark.parametrize(("right", "down"), [(0.13, 0), (-0.09, 0.1)])
def test_after_a_small_bump_the_baseline_is_kept_and_the_right_plant_is_still_found(crowded, tent, right, down):
    def bumped(**scenes):
        return lambda seed: edits.shifted(four(**scenes)(seed), right, down)

    assert {one.summary for one in feed(crowded, 16, bumped())[3:]} == {"No change"}
    assert tent.status("Tent").confirmed and crowded.alerts == []
    feed(crowded, 6, bumped(second={"tiers": 0}))
    assert crowded.alerts == ["opened"] and crowded.verdict.region.left >= 0.5 + right


def test_a_wilt_can_still_clear_after_a_small_bump(watched):
    watched.feed(5, droop=1)
    feed(watched, 14, lambda seed: edits.shifted(tent_scene(seed=seed, droop=1), 0.13, 0))
    assert watched.alerts == ["opened"] and "droop" in watched.verdict.changes
    feed(watched, 14, lambda seed: edits.shifted(tent_scene(seed=seed), 0.13, 0))
    assert watched.alerts == ["opened", "cleared"]


def test_calling_one_missing_plant_fine_does_not_excuse_the_next(crowded, tent):
    assert feed(crowded, 6, four(second={"tiers": 0}))[0].verdict.is_flagged
    before = tent.history.gates.load(1)
    tent.reviews.answer(1, "fine")
    tent.reviews.undo()
    assert tent.history.gates.load(1) == before
    assert tent.reviews.answer(1, "fine").episode.closed
    assert feed(crowded, 3, four(second={"tiers": 0}))[-1].verdict.status == "healthy"
    feed(crowded, 4, four({"tiers": 0}, {"tiers": 0}))
    assert crowded.alerts.count("opened") == 2 and crowded.verdict.region.right <= 0.5


@pytest.mark.parametrize("kind", edits.MARK_COLOURS)
def test_marks_that_spread_slowly_are_not_taken_in_as_usual(watched, kind):
    for step in range(1, 21):
        marked = edits.paint_marks(tent_scene(seed=step), kind, step / 80, 0)
        watched.feed(every=4, content=as_jpeg(marked))
    assert "marks" in watched.verdict.changes and watched.alerts[0] == "opened"


def test_a_hard_cut_is_no_marks_and_hides_none_that_follow(watched, tent):
    tent.note("Tent", "trained")
    assert {one.verdict.status for one in watched.feed(16, tiers=1)} == {"healthy"}
    feed(watched, 8, lambda seed: edits.paint_marks(tent_scene(seed=seed, tiers=1), "brown", 0.25, 0))
    assert "marks" in watched.verdict.changes


def canopy(yellow=0, lamp=(1, 1, 1)):
    """Leaves against a black wall."""

    def picture(seed):
        scene = tent_scene(seed=seed, yellow=yellow).point(lambda value: value if value < 195 else 12)
        return edits.under_light(scene.crop((110, 50, 370, 270)), lamp)

    return picture


@pytest.mark.parametrize("lamp", [(1.2, 1, 0.75), (1.1, 0.85, 1.15)], ids=["warm", "purple"])
def test_a_new_lamp_over_leaves_that_fill_the_view_is_no_yellowing(rig, tent, lamp):
    feed(rig, 12, canopy())
    tent.confirm("Tent")
    feed(rig, 16, canopy(lamp=lamp))
    assert rig.alerts == ["fault"] and tent.status("Tent").faults == ["colour_cast"]
    assert feed(rig, 1, canopy())[0].verdict.status == "healthy"


def test_leaves_that_fill_the_view_and_turn_yellow_are_no_change_of_lamp(rig, tent):
    feed(rig, 12, canopy(0))
    tent.confirm("Tent")
    for step in range(1, 25):
        feed(rig, 1, canopy(min(step / 20, 1)))
    assert "yellowing" in rig.verdict.changes and "fault" not in rig.alerts


@pytest.mark.parametrize("seed", range(6))
def test_a_night_with_a_display_is_a_night(watched, seed):
    readings = feed(watched, 4, lambda number: edits.night_with_a_display(tent_scene(seed=number), seed))
    assert {one.verdict.status for one in readings} == {"unreadable"}
    assert watched.feed()[0].verdict.status == "healthy" and watched.alerts == []


@pytest.mark.parametrize(("edit", "fault"), [(edits.smeared, "smeared"), (edits.banded, "banded")])
def test_smeared_and_banded_frames_are_camera_trouble(watched, tent, edit, fault):
    readings = feed(watched, 12, lambda seed: edit(tent_scene(seed=seed), seed) if seed % 2 else tent_scene(seed=seed))
    assert [one.verdict.reason or one.verdict.status for one in readings] == ["healthy", fault] * 6
    assert watched.alerts == ["fault"] and tent.status("Tent").faults == [fault]
    watched.feed(8)
    assert watched.alerts == ["fault", "fault_cleared"]


def test_a_day_of_smears_is_still_one_fault(watched):
    feed(watched, 16, lambda seed: edits.smeared(tent_scene(seed=seed), seed))
    assert watched.alerts == ["fault"]


def test_confirming_accepts_bands_that_are_always_there(watched, tent):
    def banded(seed):
        return edits.banded(tent_scene(seed=seed), seed)

    feed(watched, 12, banded)
    assert tent.confirm("Tent").faults == []
    assert {one.summary for one in feed(watched, 4, banded)} == {"No change"}


def test_a_lens_that_is_wiped_clean_shows_no_marks(rig, tent):
    feed(rig, 12, lambda seed: tent_scene(seed=seed).filter(ImageFilter.GaussianBlur(1.5)))
    tent.confirm("Tent")
    assert {one.verdict.status for one in rig.feed(12)} == {"healthy"}


def test_a_lit_plant_in_a_black_tent_is_no_night(rig):
    pixels = np.array(tent_scene())
    pixels[pixels[..., 1] <= pixels[..., 0].astype(int) + 10] = 8
    assert rig.feed(content=as_jpeg(Image.fromarray(pixels)))[0].verdict.status == "learning"


def test_a_ribbed_tray_below_the_plants_is_no_smear(watched):
    pixels = np.array(tent_scene())
    pixels[298:] = (60 + np.arange(480) // 25 % 2 * 60)[:, None]
    assert watched.feed(content=as_jpeg(Image.fromarray(pixels)))[0].verdict.status != "unreadable"


@pytest.mark.parametrize("lamp", [(0.55, 0.55, 0.55), (0.7, 0.3, 0.7)], ids=["white", "purple"])
def test_a_dim_grey_tent_is_no_night(rig, lamp):
    pixels = np.array(tent_scene())
    pixels[pixels[..., 1] <= pixels[..., 0].astype(int) + 10] = 110
    dimmed = edits.under_light(Image.fromarray(pixels), lamp)
    assert rig.feed(content=as_jpeg(dimmed))[0].verdict.reason != "too_dark"


def test_a_canopy_that_gives_way_to_dark_soil_is_no_night(rig, tent):
    feed(rig, 12, canopy())
    tent.confirm("Tent")
    pixels = np.array(canopy()(0))
    pixels[:, 100:] = (40, 28, 22)
    soil = rig.feed(content=as_jpeg(Image.fromarray(pixels)))[0].verdict
    assert (soil.status, soil.reason) == ("worth_your_eyes", None)
