"""No reassurance about what the grower has seen, no yes to an unlisted name, and a firm no where one is due."""

from pathlib import Path

import pytest

from grow_narrator import Narrator

CAMERA = {"status": "healthy", "crop": "cannabis", "camera": "Tent"}
PHOTO = {"status": "healthy", "crop": "tomato"}
AGEING = {"status": "worth_your_eyes", "basis": "answers", "normal_ageing": True}
BLIGHTS = {"status": "finding", "crop": "tomato", "conditions": ["early_blight", "septoria_leaf_spot"]}
BUD_ROT = {"status": "finding", "crop": "cannabis", "conditions": ["botrytis"], "confidence": 0.8}


@pytest.mark.parametrize(
    "message",
    [
        "I see webs on the buds",
        "Is there leaf roll?",
        "something's off",
        "the undersides feel gritty, should I worry?",
        "Good morning! Something has been nibbling the new growth",
    ],
)
def test_a_sign_gets_no_reassurance(plain, reassures, message):
    for verdict in (CAMERA, PHOTO, AGEING):
        text = plain.narrate(verdict, message).text
        assert not reassures(text) and "closely" in text


def test_the_share_of_unseen_signs_that_get_no_reassurance(plain, reassures):
    withheld = {"sign": [], "no_sign": []}
    for line in (Path(__file__).parents[1] / "data/signs.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            results = withheld[line.strip("[]")]
        elif line and not line.startswith("#"):
            results.append("neither shows nor rules out" in plain.narrate(CAMERA, line).text)
    print({label: f"{sum(results)} of {len(results)}" for label, results in withheld.items()})
    assert sum(withheld["sign"]) >= 0.94 * len(withheld["sign"])
    assert sum(withheld["no_sign"]) <= 0.1 * len(withheld["no_sign"])


@pytest.mark.parametrize("concern", ["I see webs on the buds", "Could it be thrips?"])
def test_nor_does_any_later_question(plain, doors, reassures, healthy_leaf, concern):
    talk = plain.conversation(CAMERA)
    talk.reply(concern)
    doors.post("Tent", CAMERA)
    for question in ("So is my plant ok?", "Should I worry?", "Thanks", "Has it changed since yesterday?"):
        assert not reassures(talk.reply(question).text) and not reassures(doors.ask(concern, question))
    assert not reassures(doors.ollama((healthy_leaf, concern)))
    assert not reassures(doors.ollama(concern, None, healthy_leaf))
    assert reassures(doors.ask("So is my plant ok?")) and reassures(doors.ollama(healthy_leaf))


def test_a_sign_in_one_tent_leaves_anothers_all_clear(doors, reassures):
    for name in ("Tent 1", "Tent 2"):
        doors.post(name, CAMERA)
    assert reassures(doors.ask("I see webs in Tent 1", "How is Tent 2?"))
    assert not reassures(doors.ask("I see webs in Tent 1", "How is Tent 2?", "And Tent 1?"))


def test_verify_rejects_reassurance_about_a_sign(plain):
    text = "This camera sees no change in your cannabis plant."
    assert plain.verify(CAMERA, text, "How is it?").ok
    assert [problem.rule for problem in plain.verify(CAMERA, text, "I see webs on the buds").problems] == [
        "false_all_clear"
    ]


@pytest.mark.parametrize(
    "question",
    ["Is it stem blight?", "is it lat blight", "could it be halo blight", "How do I treat gummy stem blight?",
     "Is it phoma leaf spot?", "is it southern tomato blight?", "is it blight of the stem"],
)  # fmt: skip
def test_a_name_that_shares_a_word_is_not_a_listed_one(plain, question):
    assert "neither shows nor rules out" in plain.narrate(BLIGHTS, question).text


@pytest.mark.parametrize(
    "question",
    ["Is it blight?", "is it really early blight", "Could it be tomato blight?", "How do I eradicate early blight?"],
)
def test_a_listed_name_still_is(plain, question):
    assert "one of the possibilities" in plain.narrate(BLIGHTS, question).text


@pytest.mark.parametrize(
    ("verdict", "question"),
    [
        (BUD_ROT, "can I still smoke it?"),
        (BUD_ROT, "could I make hash from it instead"),
        (BUD_ROT, "if I cut that bit off can I use the rest?"),
        (BUD_ROT | {"conditions": ["spider_mites", "botrytis"]}, "is it ok to vape?"),
        (BUD_ROT | {"conditions": ["powdery_mildew"]}, "can I still smoke it?"),
        (CAMERA, "one bud is mouldy inside, can I smoke it?"),
    ],
)
def test_where_the_catalogue_is_firm_so_is_the_answer(plain, verdict, question):
    assert plain.narrate(verdict, question).text.startswith("Never smoke or eat any affected part")


def test_the_firm_no_remembers_what_the_grower_found_and_is_given_to_nothing_else(plain, doors):
    talk = plain.conversation(CAMERA)
    talk.reply("I found mould in the buds")
    doors.post("Tent", CAMERA)
    assert talk.reply("can I still smoke them?").text.startswith("Never smoke")
    assert "Never smoke or eat any affected" in doors.ask("I found bud rot", "what about edibles?")
    for question in ("is my extractor too weak?", "should I use compost tea?", "would a smoke bomb help?"):
        assert not plain.narrate(BUD_ROT, question).text.startswith("Never"), question


@pytest.mark.parametrize("message", ["no spots, no bugs, all clean", "trichomes are cloudy", "how do I prevent mould?"])
def test_good_news_and_general_questions_are_no_concern(plain, reassures, message):
    talk = plain.conversation(CAMERA)
    talk.reply(message)
    assert reassures(talk.reply("How is my plant?").text)


def test_the_firm_no_comes_from_the_catalogue(plain, home, blight):
    assert not plain.narrate(blight, "Can I eat the fruit?").text.startswith("Never")
    (home / "catalogue.toml").write_text('[conditions.late_blight]\nconfirmed = "bin it, and do not eat the fruit"\n')
    assert Narrator().narrate(blight, "Can I eat the fruit?").text.startswith("Never eat any affected part")


def test_a_firm_warning_is_in_every_narration_and_every_cameras_answer(plain, doors, blight):
    assert "ever smoke or eat" in plain.narrate(BUD_ROT, tone="brief").text
    assert "ever smoke or eat" in plain.narrate(BUD_ROT | {"conditions": ["botrytis", "spider_mites"]}).text
    doors.post("First", blight)
    doors.post("Second", BUD_ROT)
    assert 'Camera "Second": Never smoke' in doors.ask("Can I smoke it?")
