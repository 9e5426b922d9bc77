import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import zipfile
from contextlib import closing

import pytest

from grow_narrator.evals.scenes import scene_jpeg


def query(history, sql):
    with closing(sqlite3.connect(history)) as database:
        return [row[0] for row in database.execute(sql)]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture
def backup(home, tmp_path, cli):
    (home / "settings.toml").write_text('tone = "brief"\n')
    (home / "packs/okra").mkdir(parents=True)
    (home / "packs/okra/catalogue.toml").write_text("# Mine\n")
    assert cli("camera", "add", "Tent", "http://me:secret@127.0.0.1:9/still").returncode == 0
    file = tmp_path / "home.zip"
    assert cli("backup", file).returncode == 0
    return file


def test_the_history_alone_is_whole_after_a_clean_exit(open_doors, home, tmp_path, cli, blight):
    def copied(table):
        copy = shutil.copyfile(home / "history.sqlite", tmp_path / f"{table}.sqlite")
        return query(copy, f"SELECT count(*) FROM {table}")[0]

    doors = open_doors()
    doors.post("Row", blight)
    doors.server.process.send_signal(signal.SIGHUP)
    assert doors.server.process.wait() == 0
    assert copied("readings") == 1
    cli("camera", "add", "Tent", tmp_path)
    assert copied("cameras") == 2
    script = "from grow_narrator import Narrator; tent = Narrator().tent; tent.note('Tent', 'flip')"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert copied("notes") == 1


def test_a_backup_made_while_frames_come_and_go_is_consistent(open_doors, home, tmp_path, cli):
    doors, done = open_doors(NARRATOR_FRAME_BUDGET_MB="0.1"), threading.Event()

    def upload():
        while not done.is_set():
            doors.http.post("/api/v1/photos", content=scene_jpeg())

    doors.http.post("/api/v1/photos", content=scene_jpeg())
    (uploads := threading.Thread(target=upload)).start()
    try:
        made = [cli("backup", tmp_path / f"{number}.zip").returncode for number in range(3)]
    finally:
        done.set()
        uploads.join()
    assert made == [0, 0, 0]
    for number in range(3):
        assert (tmp_path / f"{number}.zip").stat().st_mode & 0o777 == 0o600
        other = tmp_path / f"home-{number}"
        assert cli("restore", tmp_path / f"{number}.zip", NARRATOR_HOME=str(other)).returncode == 0
        named = query(other / "history.sqlite", "SELECT frame FROM readings WHERE frame NOT NULL")
        assert named and sorted(named) == sorted(map(str, contents(other / "frames")))
        assert query(other / "history.sqlite", "PRAGMA integrity_check") == ["ok"]
        assert (other / "key").read_text() == (home / "key").read_text()
        assert {(other / name).stat().st_mode & 0o777 for name in ("key", "history.sqlite")} == {0o600}


def test_restore_overwrites_no_home_unasked_and_destroys_nothing(backup, home, cli):
    cli("camera", "remove", "Tent")
    (home / "settings.toml").write_text("broken")
    before = contents(home)
    refused = cli("restore", backup, stdin="y\n")
    assert refused.returncode == 2 and "--replace" in refused.stderr and contents(home) == before
    assert cli("restore", backup, "--replace").returncode == 0
    assert [line["name"] for line in cli("camera", "list", "--json").lines] == ["Tent"]
    assert (home / "packs/okra/catalogue.toml").read_text() == "# Mine\n"
    (aside,) = home.glob("before-restore-*")
    assert contents(aside) == before


def test_a_poorer_backup_never_replaces_a_whole_one(open_doors, home, tmp_path, cli, blight):
    open_doors().post("Row", blight)
    good = tmp_path / "good.zip"
    assert cli("backup", good).returncode == 0
    whole, other = good.read_bytes(), {"NARRATOR_HOME": str(tmp_path / "mistyped")}
    cli("camera", "list", **other)
    assert "so it was kept" in cli("backup", good, **other).stderr
    assert "no folder" in cli("backup", f"{tmp_path}/unmounted/").stderr
    (home / "frames").symlink_to(tmp_path / "unmounted")
    assert "leads nowhere" in cli("backup", good).stderr
    assert good.read_bytes() == whole


def test_restore_refuses_a_home_in_use(backup, open_doors, cli):
    open_doors()
    assert "Stop it first" in cli("restore", backup, "--replace").stderr


@pytest.mark.parametrize("damage", ["cut short", "flipped", "another zip"])
def test_a_bad_backup_changes_nothing(backup, home, cli, damage):
    whole, before = backup.read_bytes(), contents(home)
    if damage == "another zip":
        zipfile.ZipFile(backup, "w").close()
    else:
        backup.write_bytes(whole[:-200] if damage == "cut short" else whole.replace(b"brief", b"grief"))
    done = cli("restore", backup, "--replace")
    assert done.returncode == 2 and "nothing was restored" in done.stderr and contents(home) == before


def test_a_backup_replaces_only_a_backup_and_follows_links(backup, home, tmp_path, cli):
    assert "is not a backup" in cli("backup", home / "history.sqlite").stderr
    (home / "packs").rename(tmp_path / "elsewhere")
    (home / "packs").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/loop").symlink_to(home)
    for _ in range(2):
        assert cli("backup", home / "inside.zip").returncode == 0
    with zipfile.ZipFile(home / "inside.zip") as archive:
        names = set(archive.namelist()) - {"grow-narrator-backup.json"}
    assert names == {"settings.toml", "packs/okra/catalogue.toml", "history.sqlite"}


@pytest.mark.parametrize("left", ["history.sqlite.damaged", "frames/00000/7.jpg"])
def test_restore_keeps_what_is_left_of_a_history_that_was_moved_aside(backup, tmp_path, cli, left):
    other = tmp_path / "other"
    (other / left).parent.mkdir(parents=True)
    (other / left).write_text("the only copy")
    assert "--replace" in cli("restore", backup, NARRATOR_HOME=str(other)).stderr
    assert cli("restore", backup, "--replace", NARRATOR_HOME=str(other)).returncode == 0
    assert [path.read_text() for path in other.glob(f"before-restore-*/{left}")] == ["the only copy"]
