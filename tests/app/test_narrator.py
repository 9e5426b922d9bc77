import sqlite3
from contextlib import closing

import pytest

from grow_narrator import Narrator, NarratorError


def test_flags_outrank_the_environment_which_outranks_the_file(home, monkeypatch):
    (home / "settings.toml").write_text('Tone = "Brief"\r\nthreads = 3\r\nmode = "free"', encoding="utf-8-sig")
    monkeypatch.setenv("NARRATOR_THREADS", "1")
    monkeypatch.setenv("NARRATOR_MODE", "guided")
    settings = Narrator(mode="plain", tone=None).settings
    assert (settings.tone, settings.threads, settings.mode) == ("brief", 1, "plain")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('tones = "brief"', "tones: no such field.*'tone'"),
        ('mode = "fast"', "mode: .*'guided'"),
        ('server_url = "box:8080"', "server_url"),
        ('server_url = "http://127.0.0.1"\nmode = "guided"', "needs llama.cpp in this process"),
    ],
)
def test_a_bad_setting_names_its_cause(home, text, message):
    (home / "settings.toml").write_text(text)
    with pytest.raises(NarratorError, match=message):
        Narrator()


def test_the_store_answers_without_loading_a_model(blight, monkeypatch):
    def tripwire(*_, **__):
        raise AssertionError("a model was loaded")

    first = Narrator().narrate(blight)
    with monkeypatch.context() as patch:
        patch.setattr("llama_cpp.Llama", tripwire)
        again = Narrator().narrate(blight)
        with pytest.raises(AssertionError, match="a model was loaded"):
            Narrator(cache=False).narrate(blight)
    assert (first.cached, again.cached, again.mode, again.text) == (False, True, "guided", first.text)
    assert not Narrator(cache=False).narrate(blight).cached
    assert not Narrator(tone="brief").narrate(blight).cached


def test_stored_text_is_checked_again(home, blight):
    narrator = Narrator()
    narrator.narrate(blight)
    with closing(sqlite3.connect(home / "narrations.sqlite")) as database, database:
        database.execute("UPDATE narrations SET body = 'It has thrips.'")
    narration = narrator.narrate(blight)
    assert (narration.cached, narration.mode) == (False, "guided")
    assert narrator.narrate(blight).cached


def test_a_damaged_store_costs_only_time(home, blight):
    (home / "narrations.sqlite").write_text("not a database" * 50)
    assert Narrator().narrate(blight).mode == "guided"


def test_an_unknown_tone_for_one_call_names_the_choices(narrator, blight):
    with pytest.raises(NarratorError, match="beginner, expert, brief"):
        narrator.narrate(blight, tone="loud")
