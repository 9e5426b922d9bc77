"""The shipped heads were trained on these photos, so these tests show wiring. docs/packs.md has held-out accuracy."""

import io
import warnings

import numpy as np
import pytest
from PIL import Image, ImageFilter
from threadpoolctl import threadpool_info, threadpool_limits

from grow_narrator import NarratorError
from grow_narrator.vision.pack_cards import SHIPPED_PACKS, Card, Results
from grow_narrator.vision.photo.specialists import Opinion, judge


def as_png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def first(photos, folder):
    return sorted((photos / folder).rglob("*.jpg"))[0]


@pytest.mark.parametrize(
    ("folder", "status", "crop"),
    [
        ("clothing", "no_plant", None),
        ("soil_types", "no_plant", None),
        ("ibean", "unsupported_crop", None),
        ("cannabis_web", "unsupported_crop", "cannabis"),
        ("camera_crops/cannabis", "seedling", None),
        ("plantvillage/potato/late_blight", "unsupported_crop", "potato"),
        ("taiwan/tomato/healthy", "healthy", "tomato"),
    ],
)
def test_gates(narrator, photos, folder, status, crop):
    verdict = narrator.examine(first(photos, folder)).verdict
    assert (verdict.status, verdict.crop) == (status, crop)


def test_a_diseased_leaf_gives_the_same_finding_twice_with_evidence(narrator, blighted_leaf):
    once, again = narrator.examine(blighted_leaf), narrator.examine(blighted_leaf.read_bytes())
    assert once.verdict == again.verdict
    assert once.verdict.conditions == ("late_blight",)
    assert "limited_scope" in once.verdict.cautions
    assert once.opinions[0].heat_map.shape == (16, 16)
    assert once.opinions[0].heat_map.min() < 0.1
    assert once.opinions[0].similar[0] == "late_blight"


@pytest.mark.parametrize(("level", "reason"), [(0, "too_dark"), (255, "too_bright"), (128, "blocked")])
def test_a_blank_frame_is_unreadable(narrator, level, reason):
    verdict = narrator.examine(as_png(Image.new("L", (640, 480), level))).verdict
    assert (verdict.status, verdict.reason) == ("unreadable", reason)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda image: image.filter(ImageFilter.GaussianBlur(5)), "blurred"),
        (lambda image: image.point(lambda value: value // 8), "too_dark"),
        (lambda image: image.convert("L"), "colour_cast"),
        (lambda image: Image.fromarray((np.asarray(image) * (1, 0.3, 1)).astype(np.uint8)), "colour_cast"),
    ],
)
def test_a_spoiled_leaf_is_unreadable(narrator, blighted_leaf, spoil, reason):
    assert narrator.examine(as_png(spoil(Image.open(blighted_leaf))), crop="tomato").verdict.reason == reason


def test_crop_settles_the_crop_but_not_whether_there_is_a_plant(narrator, photos, blighted_leaf):
    assert narrator.examine(first(photos, "clothing"), crop="tomato").verdict.status == "no_plant"
    assert narrator.examine(blighted_leaf, crop="Hemp").verdict.crop == "cannabis"
    with pytest.raises(NarratorError, match="'tomato'"):
        narrator.examine(blighted_leaf, crop="tomatto")


def test_a_picture_unlike_the_training_set_gets_no_name_and_a_request(narrator, photos):
    reading = narrator.check(first(photos, "vegnet/cauliflower/healthy"), crop="tomato")
    assert reading.verdict.status == "worth_your_eyes"
    assert "close-up" in reading.narration.text


def test_a_batch_leaves_the_callers_threads_and_warnings_as_they_were(narrator, blighted_leaf):
    narrator.examine(blighted_leaf)
    with threadpool_limits(2, "blas"):
        before = threadpool_info(), list(warnings.filters)
        assert len(list(narrator.examine_each([blighted_leaf] * 40))) == 40
        assert (threadpool_info(), warnings.filters) == before


def test_good_leaves_never_outvote_a_sick_one(narrator, photos, blighted_leaf):
    well = first(photos, "taiwan/tomato/healthy")
    verdict = narrator.examine(well, well, well, first(photos, "clothing"), blighted_leaf).verdict
    assert "late_blight" in verdict.conditions


def test_a_shadow_result_cannot_be_narrated(narrator, photos):
    examination = narrator.examine(first(photos, "plantvillage/potato/late_blight"))
    assert "late_blight" in examination.shadow.scores[0]
    assert not examination.opinions
    with pytest.raises(NarratorError):
        narrator.narrate(examination.shadow)


def test_a_wide_view_is_never_an_all_clear_and_weak_classes_warn(catalogue):
    card = Card.read(SHIPPED_PACKS / "tomato")
    well = [Opinion({"healthy": 0.99, "late_blight": 0.01})]
    assert judge(card, well, catalogue).status == "healthy"
    assert judge(card, well, catalogue, wide=True).status == "worth_your_eyes"
    assert "lab_only" in judge(card, [Opinion({"spider_mites": 0.99})], catalogue).cautions


@pytest.mark.parametrize(
    ("counts", "passes"),
    [
        ((100, 10, 80, 72), True),
        ((100, 10, 80, 71), False),
        ((99, 10, 99, 99), False),
        ((200, 0, 200, 200), False),
        ((200, 20, 5, 5), False),
    ],
)
def test_trust_is_earned(counts, passes):
    fields = dict(zip(("field_photos", "healthy_photos", "answered", "right"), counts, strict=True))
    card = Card(crop="okra", version="1", kind="head", classes=(), results=Results(method="", **fields))
    assert (card.why_in_shadow is None) == passes
