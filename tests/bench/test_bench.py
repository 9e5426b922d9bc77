"""The benchmark must measure what it says. No test here asks for any speed."""

import time

import pytest

from grow_narrator import Narrator, NarratorError, Verdict
from grow_narrator.bench.race import Race, whole_replies
from grow_narrator.evals.narration.cases import Case

pytestmark = pytest.mark.slow
CASE = Case(Verdict(status="learning"), "brief")


@pytest.mark.timeout(1500)
def test_every_section_reports_and_each_ratio_follows_from_its_times(cli):
    figures = cli("bench", "--quick", "--rounds", 1, "--json").lines[0]
    one_from_each_section = (
        "narration ratios_in_beginner_tone photo_as_jpeg photo_of_48_megapixels_ms start_of_help narrate_1_verdicts_ms "
        "doctor_ms frame_of_480_lines resident_mb packs replies_a_second server_mb_with_jpeg first_screen"
    )
    assert figures.keys() >= set(one_from_each_section.split())
    for name in ("narration", "first_words", "already_seen", "photo_as_jpeg"):
        ours, theirs = figures[name]["ours_ms"], figures[name]["theirs_ms"]
        assert ours > 0 < theirs and figures[name]["ratio"] == pytest.approx(theirs / ours, rel=0.05)
    assert figures["first_words"]["ours_ms"] < figures["narration"]["ours_ms"]
    assert figures["photo_as_jpeg"]["status"] != "unreadable", "the photo never reached the backbone"
    assert figures["model_part"]["fewest_choices"] >= 5
    assert figures["server_mb_with_jpeg"]["peak"] < 1000


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_a_delay_is_charged_to_the_side_that_has_it(narrator, monkeypatch, side):
    race, clock, delay = Race(narrator), time.perf_counter, []
    owner, name = (narrator, "narrate") if side == "ours" else (race._stock, "create_chat_completion")
    real = getattr(owner, name)
    # The clock is put forward by 1,000 seconds at each call, so that nothing has to wait.
    monkeypatch.setattr(owner, name, lambda *given, **more: delay.append(1000) or real(*given, **more))
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + sum(delay))
    figures = whole_replies(race.run([CASE, CASE]))
    assert [one for one in ("ours", "theirs") if figures[f"{one}_ms"] > 1_000_000] == [side]


def test_a_model_that_did_not_run_is_not_timed():
    with pytest.raises(NarratorError, match="Guided mode did not run"):
        Race(Narrator(cache=False, timeout_seconds=0.0001)).run([CASE, CASE])
