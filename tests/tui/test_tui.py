"""Each flow, through Textual's pilot, against a real server."""

import asyncio
import functools
import os
import sqlite3
import time
from datetime import datetime
from pathlib import Path

import pytest
from textual.widgets import Input, OptionList

from grow_narrator.evals.scenes import scene_jpeg, write_time_lapse
from grow_narrator.tui.app import NarratorApp
from grow_narrator.tui.client import Client
from grow_narrator.tui.picture import Picture
from grow_narrator.tui.screens.overview import Card
from grow_narrator.tui.wording import TuiError

SNAPSHOTS = Path(__file__).with_name("snapshots")


@pytest.fixture(autouse=True)
def plain_wording(monkeypatch):
    monkeypatch.setenv("NARRATOR_MODE", "plain")


def in_a_loop(test):
    return functools.wraps(test)(lambda *arguments, **fixtures: asyncio.run(test(*arguments, **fixtures)))


def screen_text(app):
    return "\n".join(strip.text.rstrip() for strip in app.screen._compositor.render_strips())


async def until(pilot, condition):
    give_up = time.monotonic() + 45
    while not (condition in " ".join(screen_text(pilot.app).split()) if isinstance(condition, str) else condition()):
        assert time.monotonic() < give_up, screen_text(pilot.app)
        await pilot.pause(0.05)


async def fill(pilot, **fields):
    await until(pilot, lambda: pilot.app.screen.query(Input))
    for name, value in fields.items():
        pilot.app.screen.query_one(f"#{name}", Input).value = str(value)


async def assert_snapshot(pilot, name):
    """It waits for the match, since the footer is redrawn after the rest. UPDATE_SNAPSHOTS=1 rewrites them."""
    path = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        await pilot.pause(1.5)
        path.write_text(screen_text(pilot.app) + "\n")
    await until(pilot, lambda: screen_text(pilot.app) + "\n" == path.read_text())


@in_a_loop
async def test_first_run_adds_a_camera_with_a_preview_and_confirms_it(tmp_path, home, tent):
    (tmp_path / "a.jpg").write_bytes(scene_jpeg())
    app = NarratorApp()
    async with app.run_test() as pilot:
        await until(pilot, "There are no cameras yet")
        await assert_snapshot(pilot, "welcome")
        await pilot.press("a")
        await fill(pilot, name="[bold]Tent[/]", source=tmp_path / "missing")
        await pilot.press("enter")
        await until(pilot, "no folder of photos")
        await fill(pilot, source=tmp_path)
        await pilot.press("enter")
        await until(pilot, lambda: app.screen.query_one(Picture).shown)
        await pilot.click("Button")
        await until(pilot, "press c once they look well")
        assert "[bold]Tent[/]" in screen_text(app)
        await pilot.press("c", "enter")
        await until(pilot, "✓ No change")
        await pilot.press("n", "down", "enter")
        await until(pilot, lambda: app.cameras[0]["stage"] == "flower")
        await pilot.press("m", "down", "enter")
        await until(pilot, "snoozed")
        assert len(list((home / "servers").iterdir())) == 1
    assert list((home / "servers").iterdir()) == []
    assert tent.status(1).confirmed


@in_a_loop
async def test_from_a_replayed_time_lapse_to_a_reviewed_episode(tmp_path, tent):
    write_time_lapse(tmp_path / "grow", datetime(2026, 3, 1), range(0, 48, 3), lambda hour: {"droop": int(hour > 30)})
    app = NarratorApp()
    async with app.run_test() as pilot:
        await pilot.press("t")
        await fill(pilot, folder=tmp_path / "grow", until="2026-03-01")
        await pilot.click("Button")
        await until(pilot, "1 to review")
        assert "STALE" in screen_text(app)
        await pilot.press("r")
        await until(pilot, lambda: all(picture.shown for picture in app.screen.query(Picture)))
        await pilot.press("f")
        await until(pilot, "Nothing is waiting")
        assert tent.history.episodes.get(1).answer == "fine"
        await pilot.press("z")
        await until(pilot, "taken back")
        await pilot.press("p")
        await until(pilot, lambda: tent.history.episodes.get(1).answer == "problem")


@in_a_loop
async def test_detail_chat_walk_and_guide_on_a_running_server(wilting_home, start_server, home):
    start_server()
    app = NarratorApp()
    async with app.run_test(size=(80, 24)) as pilot:
        await until(pilot, "Bud Rot Betty")
        assert [card.camera["name"] for card in app.screen.query(Card)] == ["<b>Tent</b> [/red]", "Bud Rot Betty"]
        assert len(list((home / "servers").iterdir())) == 1
        await assert_snapshot(pilot, "overview")
        await pilot.press("enter")
        await until(
            pilot, lambda: len([one for one in app.screen.query(Picture) if one.shown]) == 2 and app.screen.timeline
        )
        detail, frame = app.screen, app.screen.query_one(Picture)
        marked = frame.shown
        await pilot.press("h")
        await until(pilot, lambda: frame.shown != marked)
        await pilot.press("2")
        await until(pilot, "Droop FLAGGED")
        await pilot.press("3")
        await until(pilot, '"status": "worth_your_eyes"')
        await pilot.press("1", *["left"] * 4)
        await until(pilot, "PAST")
        await until(pilot, lambda: "no change" in detail.narration)
        await pilot.click("#timeline", offset=(1, 0))
        assert detail.reading["id"] == 1
        for size in ((160, 48), (20, 6), (80, 24)):
            await pilot.resize_terminal(*size)
        await pilot.press("end", "i", *"[/x] thrips?", "enter")
        await until(pilot, "neither shows nor rules out")
        assert "> [/x] thrips?" in screen_text(app)
        await pilot.press("up", "down", "enter")
        await until(pilot, lambda: "This is new" in app.screen.answers[-1])
        await pilot.press("escape", "w")
        await until(pilot, "What do you see")
        for question, keys in (
            ("Turn a few", ["end", "up", "up"]),
            ("Lift the pot", []),
            ("Is it hot", ["down"] * 2),
            ("underwatering", ["down"]),
        ):
            await pilot.press(*keys, "enter")
            await until(pilot, question)
        await pilot.press("down", "enter")
        await until(pilot, lambda: app.screen is detail)
        assert "underwatering" in (home / "examples" / "manifest.csv").read_text()
        await pilot.press("escape", "g", *"thrips", "enter")
        await until(pilot, lambda: [page["title"] for page in app.screen.pages] == ["thrips"])


@in_a_loop
async def test_a_photo_is_narrated_by_the_real_model(blighted_leaf, monkeypatch):
    monkeypatch.delenv("NARRATOR_MODE")
    app = NarratorApp(photo=blighted_leaf)
    async with app.run_test() as pilot:
        await until(pilot, lambda: "the guide lists" in getattr(app.screen, "narration", ""))
        await pilot.press("2")
        await until(pilot, "Specialist late blight")


@in_a_loop
async def test_help_palette_and_theme(start_server):
    start_server()
    app = NarratorApp()
    async with app.run_test() as pilot:
        await until(pilot, "Welcome")
        await until(pilot, "q Quit")
        await pilot.press("question_mark")
        await assert_snapshot(pilot, "help")
        await pilot.press("escape", "d", "ctrl+p", *"review al")
        await until(pilot, "Review alerts")
        await pilot.pause(0.5)
        await pilot.press("enter")
        await until(pilot, "Nothing is waiting")
    assert NarratorApp().theme == "textual-light"


@in_a_loop
async def test_faults_give_messages(wilting_home, start_server, home, tmp_path):
    server = start_server("--mode", "guided", "--model", str(tmp_path / "gone.gguf"))
    tent = wilting_home.tent
    for path in tent.history.frames.folder.rglob("*.jpg"):
        path.unlink()
    (folder := tmp_path / "unplugged").mkdir()
    app = NarratorApp()
    async with app.run_test(size=(160, 48), notifications=True) as pilot:
        await until(pilot, "There is no model file")
        await until(pilot, "This reading has no picture")
        dead = tent.add_camera("Dead", str(folder))
        for _ in range(3):
            tent.monitor.record_failure(dead.id, "unplugged")
        await until(pilot, "Camera fault · no picture")
        with sqlite3.connect(home / "history.sqlite") as other:
            other.execute("BEGIN IMMEDIATE")
            await pilot.press("n", "enter")
            await until(pilot, "keep the alert open")
            await pilot.press("enter")
            await until(pilot, lambda: any("locked" in note.message for note in app._notifications))
        await pilot.press("o")
        await fill(pilot, photo="[nowhere].jpg")
        await pilot.press("enter")
        await until(pilot, "Cannot read [nowhere].jpg")
        await pilot.press("escape")
        await asyncio.to_thread(server.stop)
        await until(pilot, "OUT OF DATE")
        await until(pilot, lambda: app.connection_error is None)


@in_a_loop
async def test_screens_catch_up_after_an_outage_and_show_no_other_verdicts_steps(
    wilting_home, start_server, free_port, monkeypatch
):
    port = str(free_port())
    monkeypatch.setenv("NARRATOR_KEY", (server := start_server("--port", port)).key)
    app = NarratorApp(server.url)
    async with app.run_test(size=(100, 40)) as pilot:
        await until(pilot, "Bud Rot Betty")
        await pilot.press("enter")
        await until(pilot, lambda: app.screen.timeline)
        await pilot.press("2")
        await until(pilot, "Droop FLAGGED")
        await asyncio.to_thread(server.stop)
        await pilot.press(*["left"] * 4)
        await until(pilot, "PAST")
        assert "FLAGGED" not in screen_text(app)
        server = await asyncio.to_thread(start_server, "--port", port)
        await until(pilot, "Droop usual")
    server.stop()
    app = NarratorApp(server.url)
    async with app.run_test() as pilot:
        await until(pilot, "not answering")
        app.action_ask_all()
        await until(pilot, "Chat about all cameras")
        await asyncio.to_thread(start_server, "--port", port)
        await until(pilot, lambda: app.screen.query_one(OptionList).option_count)


@in_a_loop
async def test_a_server_that_lacks_a_route_is_called_another_version(shared_server):
    client = Client(shared_server.url, shared_server.key)
    with pytest.raises(TuiError, match="restart the server"):
        await client.get("added-later")
    with pytest.raises(TuiError, match="camera"):
        await client.get("cameras/999/steps")
    await client.close()


@in_a_loop
async def test_a_server_that_cannot_start_says_why(home):
    (home / "settings.toml").write_text('tone = "shouty"')
    async with NarratorApp().run_test() as pilot:
        await until(pilot, "Invalid setting: tone")


@in_a_loop
async def test_trouble_with_a_channel_shows_and_an_emergency_is_heard_with_no_camera(monkeypatch):
    monkeypatch.setenv("NARRATOR_NTFY_URL", "http://127.0.0.1:9")
    app = NarratorApp()
    async with app.run_test() as pilot:
        await until(pilot, "ntfy_url does not end in a topic")
        app.action_ask_all()
        await until(pilot, lambda: app.screen.query(Input))
        app.screen.query_one(Input).insert_text_at_cursor("All is well here. " * 120 + "The tent is on fire!")
        await pilot.press("enter")
        await until(pilot, "Call emergency services")
