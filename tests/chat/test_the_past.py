from datetime import datetime, timedelta

import pytest

from grow_narrator.app.narrator import Narrator
from grow_narrator.chat.state import Turn


@pytest.mark.parametrize(
    ("yesterday", "today", "words"),
    [
        (0, 0, "Nothing has been flagged"),
        (0, 1, "This is new"),
        (0.8, 1, "The change is larger"),
        (1, 0.75, "The change is smaller"),
        (1, 1, "about the same"),
        (1, 0, "the latest one is not"),
    ],
)
def test_questions_about_the_past_come_from_stored_verdicts(make_rig, yesterday, today, words):
    rig, pieces = make_rig(start=datetime.now() - timedelta(hours=72)).confirmed(), []
    rig.feed(6, every=4, droop=yesterday)
    rig.feed(6, every=4, droop=today)
    Narrator(mode="plain").chat.reply([Turn("Is it getting better?")], pieces.append)
    assert words in "".join(pieces)


def test_an_answer_may_name_what_an_earlier_verdict_named_but_only_as_past(tent, plain, blight):
    earlier = plain.parse(blight | {"camera": "Row 1", "time": (datetime.now() - timedelta(days=3)).isoformat()})
    now = plain.parse({"status": "healthy", "crop": "tomato", "camera": "Row 1"})
    for verdict in (earlier, now):
        tent.post_verdict(verdict, "test")
    pieces = []
    Narrator(mode="plain").chat.reply([Turn("Has it improved since last week?")], pieces.append)
    assert "A reading 3 days ago pointed to late blight." in "".join(pieces)
    past, check = [earlier.model_copy(update={"age_hours": 72})], plain.checker.check
    assert check(now, "It may have late blight.", "?", past=past).foreign == ("late_blight",)
    assert check(now, "A reading 3 days ago pointed to thrips.", "?", past=past).foreign == ("thrips",)
    assert not check(now, "A reading 9 days ago pointed to late blight.", "?", past=past).ok
