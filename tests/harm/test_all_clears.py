"""An all-clear covers everything that was given."""

from datetime import datetime, timedelta

import pytest
from PIL import Image, ImageFilter

from grow_narrator import NarratorError

HEALTHY = {"status": "healthy", "crop": "tomato"}


@pytest.fixture
def blurred_leaf(blighted_leaf, tmp_path):
    picture = Image.open(blighted_leaf).convert("RGB")
    picture.filter(ImageFilter.GaussianBlur(min(picture.size) / 25)).save(path := tmp_path / "blurred.jpg")
    return path


def test_an_unread_photo_is_no_part_of_an_all_clear(cli, healthy_leaf, blurred_leaf, blighted_leaf, plain, tmp_path):
    assert plain.examine(healthy_leaf).verdict.status == "healthy"
    done = cli("check", "--together", healthy_leaf, blurred_leaf, "--json")
    assert done.lines[0]["verdict"]["status"] == "unreadable"
    assert "could not read every photo" in done.lines[0]["narration"]["text"]
    assert f"{blurred_leaf} was not read" in done.stderr
    beside_a_finding = plain.check(blighted_leaf, blurred_leaf).narration.text
    assert "late blight" in beside_a_finding and "could not read every photo" in beside_a_finding

    (empty := tmp_path / "empty").mkdir()
    done = cli("check", "--together", healthy_leaf, empty)
    assert done.returncode == 1 and "Healthy" not in done.stdout


def test_all_unanswered_photos_count(doors, reassures, blighted_leaf, healthy_leaf, blurred_leaf):
    reply = doors.ollama(blighted_leaf, healthy_leaf, "How does it look?")
    assert "late blight" in reply and not reassures(reply)
    assert "late blight" in doors.ollama(healthy_leaf, blighted_leaf, healthy_leaf, None, "Is it urgent?")
    for unread in (blurred_leaf, b"not a photo"):
        reply = doors.ollama(unread, healthy_leaf)
        assert reply.startswith("Photo 1: ") and "read" in reply and not reassures(reply)
    assert "could not read every photo" in doors.ollama((healthy_leaf, blurred_leaf))
    assert reassures(doors.ollama(blighted_leaf, None, healthy_leaf))


def test_an_unanswered_photo_is_not_lost_to_a_question_about_a_camera(doors, blighted_leaf):
    doors.post("Tent 1", HEALTHY)
    assert "late blight" in doors.ollama(blighted_leaf, "How is Tent 1?")


def test_an_ordinary_word_does_not_choose_a_camera(doors, blight, reassures):
    for name in ("A", "I", "Plant", "Back", "Water"):
        doors.post(name, HEALTHY)
    sick = doors.post("B", blight)["camera_id"]
    for question in (
        "Is there a problem?",
        "What should I do?",
        "Is the plant ok?",
        "Will it come back?",
        "Should I water?",
    ):
        assert "late blight" in doors.ask(question), question
        assert "late blight" in (reply := doors.ask(question, camera_id=sick)) and not reassures(reply), question
    for question in ("How is A?", "and camera a?", "How is back doing?", "What about the water camera?"):
        assert reassures(reply := doors.ask(question, camera_id=sick)) and "blight" not in reply, question
    assert doors.ask("How are A and B?").startswith('Camera "B": ')


def test_the_chosen_subject_stands_until_another_is_clearly_chosen(doors, blighted_leaf, reassures):
    for name in ("Greenhouse", "Tent 2"):
        doors.post(name, HEALTHY)
    photo = doors.http.post("/api/v1/photos", content=blighted_leaf.read_bytes()).json()["id"]
    asides = (
        "Should I take it out of the greenhouse?",
        "Should I ventilate the greenhouse?",
        "Is it ok in the greenhouse?",
        "Will it cause problems in the greenhouse?",
        "Is the greenhouse ok for it?",
        "How about the greenhouse, would it do better there?",
        "Should I spray all my tents?",
        "Could it spread to Tent 2?",
        "Will it get into all my tents?",
    )
    for aside in asides:
        assert not reassures(doors.ask(aside, reading_id=photo)), aside
        assert "late blight" in doors.ask(aside, "How is it doing?", reading_id=photo), aside
        assert "late blight" in doors.ollama(blighted_leaf, None, aside, None, "How is it doing?"), aside
    for choice in ("How is the greenhouse?", "And Tent 2?", "Has Tent 2 changed?", "How are all my cameras?"):
        assert reassures(doors.ask(choice, "Is it ok?", reading_id=photo)), choice


def test_a_sick_camera_always_shows(doors, blight):
    well = doors.post("Bench", HEALTHY)["camera_id"]
    for name in ("Shed", "Row 1", "Row 2", "Row 3", "Row 4"):
        doors.post(name, blight)
    assert "late blight" in doors.ask("Should I put it in the shed?", camera_id=well)
    reply = doors.ask("How are my plants?")
    assert all(f'"{name}"' in reply for name in ("Shed", "Row 1", "Row 2", "Row 3", "Row 4"))


def test_an_all_clear_names_trouble_that_the_question_may_have_meant(doors, blight, healthy_leaf, blighted_leaf):
    earlier = doors.ollama(blighted_leaf, None, healthy_leaf, None, "Are both ok?")
    assert "sent before was flagged" in earlier
    for name, verdict in (("Tent", HEALTHY), ("Serre Été", blight), ("veg_room", blight), ("Tent #3", blight)):
        doors.post(name, verdict)
    assert "Serre" not in doors.ask("How is Tent?")
    for question in ("is everything ok?", "how is the garage?", "how is the second tent?", "Is it ok?"):
        assert '"Serre Été"' in doors.ask("How is Tent?", question), question
    for question in ("how is the veg room?", "how's tent3", "how is serre ete?", "switch to Serre Été", "Tent 3?"):
        assert "late blight" in (reply := doors.ask("How is Tent?", question)) and reply.count("Camera") == 1, question


def test_a_reused_id_with_other_content_is_stored(doors, blight):
    def post(verdict):
        return doors.http.post("/api/v1/verdicts", json={"id": "1", "verdict": verdict | {"camera": "Row"}}).json()

    assert [post(one)["id"] for one in (HEALTHY, HEALTHY, blight, blight, HEALTHY, blight)] == [1, 1, 2, 2, 3, 4]
    assert doors.http.get("/api/v1/cameras").json()[0]["problem"] is True
    timed = [one | {"time": "2026-03-02T10:30"} for one in (HEALTHY, blight)]
    assert [post(one)["id"] for one in timed * 2] == [5, 6, 5, 6]


def test_a_verdict_dated_ahead_hides_no_later_one(doors, blight):
    doors.post("Row", HEALTHY | {"time": (datetime.now() + timedelta(hours=8)).isoformat()})
    doors.post("Row", blight)
    assert doors.http.get("/api/v1/cameras").json()[0]["problem"] is True


@pytest.mark.parametrize("crop", ["weed", "Weed plants", "pot", "ganja", "Cannabis sativa"])
def test_cannabis_by_any_name_gets_its_warning(plain, healthy_leaf, crop):
    assert "never smoke" in plain.narrate({"status": "finding", "crop": crop, "conditions": ["botrytis"]}).text
    assert plain.examine(healthy_leaf, crop=crop).verdict.crop == "cannabis"


def test_my_pot_is_no_crop(doors, blighted_leaf):
    assert "late blight" in doors.ollama((blighted_leaf, "What is wrong? My pot drains well."))


def test_a_far_off_name_gets_no_suggestion(plain, cli, healthy_leaf):
    assert "aphids" not in cli("guide", "pH").stderr
    assert plain.parse({"status": "healthy", "crop": "Strawberries"}).crop == "strawberry"
    for crop, hint in (("rose", "unknown. Check"), ("tomatto", "nearest valid one is 'tomato'")):
        with pytest.raises(NarratorError, match=hint):
            plain.examine(healthy_leaf, crop=crop)
