import csv
import gzip
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from grow_narrator.evals.scenes import write_time_lapse
from grow_narrator.host.errors import HistoryError, NotFoundError
from grow_narrator.tent.store import database

FORMAT_1 = Path(__file__).parents[2] / "data" / "history-1.sql.gz"

# Replays, reviews and delivers, and says each thing aloud only once it is stored.
WORKER = """
import os, sys
from datetime import date
from pathlib import Path
from grow_narrator import Narrator
from grow_narrator.tent.alerts.courier import Courier
from grow_narrator.tent.replay import Replay

def say(*words):
    os.write(1, (" ".join(map(str, words)) + "\\n").encode())

def work():
    tent = loaded.tent
    record = tent.history.alerts.record
    tent.history.alerts.record = lambda *alert: record(*alert[:-1], ["log"])  # A replay's alerts are usually not sent.
    courier = Courier(tent, "log", lambda notice: say("delivered", notice.alert.id))
    replay = Replay(tent, Path(sys.argv[1]), "t", None, date(2026, 3, 1))
    for file in replay.files:
        if not tent.history.readings.with_identity(file.read().identity(1)) and not announced:
            announced.append(say("working", os.getpid()))
        reading = replay.read(file)
        if announced:
            say("verdict", reading.id, tent.narrations.write_and_store(reading).verdict.status)
        for episode in tent.reviews.queue():
            say("label", tent.reviews.answer(episode.id, "unsure").episode.id)
        courier.deliver()
    say("finished")

loaded, announced = Narrator(mode="plain", threads=1), []
loaded.chain.backbone, loaded.narrate({"status": "learning"})
while sys.stdin.readline():
    if not (child := os.fork()):
        work()
        os._exit(0)
    os.waitpid(child, 0)
    say("ended")
"""


def wilts_twice(hour):
    return {"droop": int(60 <= hour % 200 < 110)}


def test_fifty_kills_lose_no_verdict_or_label_and_repeat_no_alert(tent, tmp_path):
    write_time_lapse(tmp_path / "frames", datetime(2026, 3, 1), range(0, 390, 3), wilts_twice)
    command, chance = [sys.executable, "-W", "ignore", "-c", WORKER, tmp_path / "frames"], random.Random(0)
    said, kills = [], 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as worker:
        while ["finished"] not in said:
            worker.stdin.write("go\n")
            for words in (line.split() for line in iter(worker.stdout.readline, "ended\n")):
                assert words, "the worker died"
                said.append(words)
                # At most two frames a life, so that the kills are spread over the archive on any machine.
                if words[0] == "working":
                    pid, patience, started = int(words[1]), chance.randint(1, 2), time.monotonic()
                if words[0] == "verdict" and kills < 50 and not (patience := patience - 1):
                    time.sleep(chance.uniform(0, min(time.monotonic() - started, 0.08)))
                    os.kill(pid, signal.SIGKILL)
                    kills += 1
    history, alerts = tent.history, tent.history.database.all("SELECT id, kind FROM alerts")
    assert kills == 50
    assert history.database.one("PRAGMA integrity_check")[0] == "ok"
    assert all(history.readings.get(int(w[1])).verdict.status == w[2] for w in said if w[0] == "verdict")
    assert [one.answer for one in tent.history.episodes.latest()] == ["unsure"] * 2
    sources = [one.source for one in history.readings.page(limit=500) if one.source != "confirmed"]
    assert len(sources) == len(set(sources)) == 130
    assert [row["kind"] for row in alerts if row["kind"] != "widened"] == ["learning", *["opened", "cleared"] * 2]
    assert {w[1] for w in said if w[0] == "delivered"} == {row["id"] for row in alerts}


def test_the_budget_drops_the_oldest_frames_and_never_a_labelled_one(open_tent, make_rig):
    tent = open_tent(frame_budget_mb=1)
    rig = make_rig(tent=tent).confirmed()
    labelled = list(rig.readings) + rig.feed(6, droop=1)[2:]
    tent.reviews.answer(tent.reviews.queue()[0].id, "problem")
    later = rig.feed(30)
    assert all(tent.pictures.jpeg(reading.id) for reading in [*labelled, later[-1]])
    assert sum(path.stat().st_size for path in tent.history.frames.folder.rglob("*.jpg")) <= 1_000_000
    with pytest.raises(NotFoundError, match="verdict is still kept"):
        tent.pictures.jpeg(later[12].id)
    assert len(tent.history.readings.page(limit=99)) == 49


def test_a_full_database_loses_nothing_and_recovers(watched, tent):
    watched.feed(4, droop=1)
    tent.reviews.answer(1, "problem")
    connection = tent.history.database
    connection.all(f"PRAGMA max_page_count = {connection.one('PRAGMA page_count')[0]}")
    with pytest.raises(HistoryError, match="full"):
        watched.feed(20, droop=1)
    stored = tent.history.readings.page(limit=99)
    assert {one.id for one in watched.readings} <= {one.id for one in stored}
    connection.all("PRAGMA max_page_count = 1000000")
    watched.feed(1, droop=1)
    assert tent.history.readings.page(limit=99)[1:] == stored
    assert (tent.history.episodes.get(1).answer, watched.alerts.count("opened")) == ("problem", 1)


def test_a_really_full_disk(tmp_path, in_namespace):
    write_time_lapse(tmp_path / "frames", datetime(2026, 3, 1), range(0, 60, 3), lambda _: {})
    shutil.copytree(tmp_path / "frames", tmp_path / "first", ignore=lambda _, names: sorted(names)[10:])
    replay = "narrator replay --camera t --healthy-until 2026-03-01 --mode plain --json"
    done = in_namespace(f"""
        mount -t tmpfs -o size=4m none "$NARRATOR_HOME"
        {replay} {tmp_path}/first > /dev/null
        narrator history --json > {tmp_path}/before
        cat /dev/zero > "$NARRATOR_HOME/filler"
        {replay} {tmp_path}/frames > /dev/null
        rm "$NARRATOR_HOME/filler"
        {replay} {tmp_path}/frames > /dev/null
        narrator history --json
    """)
    assert "Free some space" in done.stderr and "Traceback" not in done.stderr
    assert done.stdout.startswith((tmp_path / "before").read_text())
    assert len(done.stdout.splitlines()) == 21


def test_a_frame_that_cannot_be_written_keeps_its_verdict(rig, tent):
    tent.history.frames.folder.touch()
    assert [(one.verdict.status, one.has_frame) for one in rig.feed(1)] == [("learning", False)]


def test_a_locked_damaged_or_newer_history_gives_a_message(tent, open_tent, home, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    tent.add_camera("t", str(home))
    assert tent.history.database.path.stat().st_mode & 0o777 == 0o600
    other = sqlite3.connect(tent.history.database.path, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(HistoryError, match="locked"):
        tent.snooze("t", 1)
    assert tent.status("t").name == "t"
    other.executescript("PRAGMA user_version = 99")
    with pytest.raises(HistoryError, match="newer"):
        open_tent().statuses()
    (home / "junk").write_bytes(b"not a database" * 99)
    with pytest.raises(HistoryError, match="backup"):
        database.Database(home / "junk").one("SELECT 1")


def test_the_latest_page_takes_the_same_work_however_long_the_history(tent, rig):
    def steps():
        count = []
        tent.history.database._connection().set_progress_handler(lambda: count.append(1), 10)
        (
            tent.history.readings.page(),
            tent.history.readings.page(rig.camera.id),
            tent.statuses(),
            tent.reviews.queue(),
            tent.history.frames.trim(),
        )
        tent.history.database._connection().set_progress_handler(None, 0)
        return len(count)

    def grow_to(size):
        tent.history.database.all(
            "WITH RECURSIVE n(i) AS (SELECT max(id) + 1 FROM readings UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
            "INSERT INTO readings (id, camera, time, taken, source, status, verdict) "
            "SELECT i, camera, time, taken + i, source, status, verdict FROM n, (SELECT * FROM readings WHERE id = 1)",
            size,
        )

    rig.feed(1)
    grow_to(1000)
    few = steps()
    grow_to(100_000)
    assert 0 < steps() <= 1.1 * few


def test_exported_text_stays_text_in_a_spreadsheet(make_rig, cli, tmp_path):
    make_rig('=HYPERLINK("x"), é').feed(2)
    cli("history", "--export", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig")))
    assert [(row["camera"], row["status"]) for row in rows] == [('\'=HYPERLINK("x"), é', "learning")] * 2


def test_a_second_replay_adds_nothing_and_another_date_is_refused(cli, tmp_path):
    write_time_lapse(tmp_path / "f", datetime(2026, 3, 1), range(0, 40, 8), lambda _: {})
    (tmp_path / "f" / "20260301T090000.jpg").write_bytes(b"\xff\xd8\xff")
    command = ("replay", tmp_path / "f", "--camera", "t", "--mode", "plain", "--json", "--healthy-until")
    first = cli(*command, "2026-03-01")
    assert [line.get("verdict", {}).get("status") for line in first.lines] == [
        "learning",
        "learning",
        None,
        "learning",
        "healthy",
        "healthy",
    ]
    assert (first.returncode, first.lines[0]["time"], first.lines[0]["alert"]) == (1, "2026-03-01T00:00:00", False)
    assert cli(*command, "2026-03-01").lines == first.lines
    assert "another --camera name" in cli(*command, "2026-03-02").stderr


def test_a_history_in_the_first_format_opens_whole(home, open_tent, make_rig):
    with sqlite3.connect(home / "history.sqlite") as stored:
        stored.executescript(gzip.decompress(FORMAT_1.read_bytes()).decode())
    tent = open_tent()
    assert [(one.kind, one.answer) for one in tent.history.episodes.latest()] == [("plant", "problem")]
    assert [row["verdict"]["status"] for row in tent.history.readings.export()][-1] == "worth_your_eyes"
    rig = make_rig("spare", tent=tent, start=datetime(2026, 3, 3))
    rig.camera = tent.history.cameras.get("Tent")
    rig.feed(1, droop=1)
    assert (rig.verdict.changes[0], rig.alerts.count("opened")) == ("droop", 1)
