import io
import itertools
import json
import subprocess
import sys
import time
from contextlib import nullcontext
from datetime import datetime, timedelta
from email.utils import formatdate

import pytest
from PIL import Image

from grow_narrator.evals.scenes import scene_jpeg, tent_scene
from grow_narrator.host import network
from grow_narrator.host.errors import CameraError, InputError
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.sources import live
from grow_narrator.tent.sources.frames import Frame

FRAME = scene_jpeg()
SECRET = "s3cret-Pw"


def reply(handler, body=FRAME, status=200, **headers):
    handler.send_response(status)
    for name, value in headers.items():
        handler.send_header(name.replace("_", "-"), value)
    handler.end_headers()
    handler.wfile.write(body)


def grab(source, **more):
    return live.grab(CameraSettings.parse(name="t", source=source, **more)).content


def test_a_watched_folder_takes_each_whole_file_once(tent, tmp_path, monkeypatch):
    monkeypatch.setattr("grow_narrator.tent.sources.folder.SETTLE_SECONDS", 0.02)
    now, folder = datetime.now(), tmp_path / "frames é"

    def put(hours_ago, content):
        path = folder / f"{now - timedelta(hours=hours_ago):%Y-%m-%d/%H-%M-%S}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        time.sleep(0.05)
        return [reading.source for reading in tent.intake.poll("t")] if tent.history.cameras.all() else None, str(path)

    put(200, scene_jpeg(seed=1))
    _, recent = put(3, scene_jpeg(seed=2))
    tent.add_camera("t", str(folder))
    assert put(2, FRAME[:4000])[0] == [recent]
    taken, whole = put(2, FRAME)
    assert taken == [whole]
    assert list(tent.intake.poll("t")) == []


def test_a_camera_never_reads_the_frames_that_it_stored(tent, tmp_path, monkeypatch):
    monkeypatch.setattr("grow_narrator.tent.sources.folder.SETTLE_SECONDS", 0)
    (tmp_path / "a.jpg").write_bytes(FRAME)
    tent.add_camera("t", str(tmp_path))
    assert [len(list(tent.intake.poll("t"))) for _ in range(2)] == [1, 0]
    assert tent.history.frames.folder.is_relative_to(tmp_path) and list(tent.history.frames.folder.rglob("*.jpg"))


def test_rotation_and_region(tent, tmp_path):
    (tmp_path / "a.jpg").write_bytes(FRAME)
    region = {"left": 0, "top": 0, "right": 0.5, "bottom": 1}
    picture = tent.pictures.preview(CameraSettings.parse(name="t", source=str(tmp_path), rotation=90, region=region))
    assert picture.size == (180, 480)
    assert picture.getpixel((10, 10))[0] < 130  # The floor is now on the left.


def test_a_snapshot_with_headers_and_a_password(serve):
    seen = []

    def camera(handler):
        seen.append((handler.headers["Authorization"], handler.headers["X-Token"]))
        reply(handler, status=200 if handler.headers["Authorization"] else 401, WWW_Authenticate='Basic realm="c"')

    assert grab(serve(camera).replace("//", "//me:p%40ss@"), headers={"X-Token": "t"}) == FRAME
    assert seen[-1] == ("Basic bWU6cEBzcw==", "t")


def test_a_digest_camera_is_never_sent_the_password_itself(serve):
    seen = []

    def camera(handler):
        seen.append(given := handler.headers["Authorization"] or "")
        reply(handler, status=200 if given else 401, WWW_Authenticate='Digest realm="c", nonce="n", qop="auth"')

    assert grab(serve(camera).replace("//", f"//me:{SECRET}@")) == FRAME
    assert [given[:6] for given in seen] == ["", "Digest"]


@pytest.mark.parametrize("length", [b"", b"Content-Length: %d\r\n" % len(FRAME)])
def test_one_frame_from_an_endless_mjpeg_stream(serve, length):
    def camera(handler):
        reply(handler, b"", Content_Type="multipart/x-mixed-replace; boundary=frame")
        while True:
            handler.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n" + length + b"\r\n" + FRAME + b"\r\n")

    assert grab(serve(camera)) == FRAME


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"body": b""}, "empty"),
        ({"body": b"<html>"}, "not a picture"),
        (
            {"body": b'[{"cmd": "Snap", "code": 1, "error": {"detail": "login failed", "rspCode": -7}}]'},
            "refused the login",
        ),
        ({"body": b"No such channel for s3cret-Pw"}, "sent text"),
        ({"status": 403}, "403"),
        ({"status": 302, "Location": "/other"}, "302"),
        ({"X_Frigate_Offline": "true"}, "offline"),
    ],
)
def test_a_dead_camera_is_reported_once_and_without_its_password(tent, serve, answer, cause):
    answers = [answer] * 5 + [{}]
    url = serve(lambda handler: reply(handler, **answers[0]))
    tent.add_camera("t", f"{url.replace('//', f'//me:{SECRET}@')}/{SECRET}?password={SECRET}")
    while len(answers) > 1:
        with pytest.raises(CameraError, match=cause) as failure:
            tent.check_now("t")
        answers.pop(0)
    assert tent.status("t").fault == "no_picture"
    assert (
        SECRET
        not in f"{failure.value} {tent.status('t')} {tent.history.readings.page()} {tent.history.cameras.get('t')}"
    )
    assert tent.check_now("t").fault is None
    assert [alert.kind for alert in tent.history.alerts.undelivered("log")] == ["fault", "fault_cleared", "learning"]


def test_a_camera_off_the_lan_is_not_called(serve, monkeypatch):
    calls = []
    monkeypatch.setattr(network, "is_on_lan", lambda _: False)
    with pytest.raises(CameraError, match="outside the LAN"):
        grab(serve(calls.append))
    assert calls == []


@pytest.mark.parametrize(
    "source", [f"ftp://me:{SECRET}@127.0.0.1/", f"rtsp://me:{SECRET}/x@127.0.0.1", f"me:{SECRET}@127.0.0.1/x"]
)
def test_a_bad_source_is_refused_without_being_quoted(tent, source):
    with pytest.raises(InputError) as refusal:
        tent.add_camera("t", source)
    assert SECRET not in str(refusal.value)


def test_watch_follows_a_folder_until_it_is_stopped(tent, tmp_path, cli):
    (folder := tmp_path / "frames").mkdir()
    assert cli("camera", "add", "Tent 1", folder, "--crop", "tomato").returncode == 0
    command = [sys.executable, "-m", "grow_narrator", "watch", "--json", "--mode", "plain"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as watching:
        try:
            for number in range(2):
                (folder / f"{number}.jpg").write_bytes(scene_jpeg(seed=number))
                assert json.loads(watching.stdout.readline())["verdict"]["status"] == ("learning", "healthy")[number]
                assert cli("confirm", "tent 1").returncode == 0
            assert "Another" in cli("watch", "--once").stderr
        finally:
            watching.terminate()
        assert "confirm that the plants look well" in watching.stderr.read()
    assert watching.returncode == 0


def test_a_name_is_one_camera_however_its_accent_is_stored(tent):
    camera = tent.add_camera("Serre e\u0301te\u0301", "archive:")
    assert (tent.status("SERRE ÉTÉ").id, camera.name) == (camera.id, "Serre été")


def test_a_turned_camera_watches_its_region_of_the_turned_picture(tent):
    region = {"left": 0, "top": 0, "right": 1, "bottom": 0.5}
    camera = tent.add_camera("t", "archive:", rotation=90, region=region)
    reading = tent.intake.ingest(camera, Frame(FRAME, datetime.now(), "test"))
    kept = Image.open(io.BytesIO(tent.pictures.jpeg(reading.id)))
    assert kept.size == (360, 240)
    assert kept.getpixel((5, 100))[0] < 110 < kept.getpixel((350, 100))[0]  # The floor is now on the left.


def test_a_link_to_the_newest_snapshot_is_no_second_frame(tent, tmp_path, monkeypatch):
    monkeypatch.setattr("grow_narrator.tent.sources.folder.SETTLE_SECONDS", 0)
    (day := tmp_path / "motion" / "day").mkdir(parents=True)
    (day / "01.jpg").write_bytes(FRAME)
    (day.parent / "lastsnap.jpg").symlink_to("day/01.jpg")
    (linked_only := tmp_path / "other").mkdir()
    (linked_only / "lastsnap.jpg").symlink_to(day / "01.jpg")
    for name, folder in (("both", day.parent), ("link", linked_only)):
        tent.add_camera(name, str(folder))
        assert len(list(tent.intake.poll(name))) == 1


def test_a_hash_in_a_password_is_sent_whole(serve):
    seen = []

    def camera(handler):
        seen.append((handler.path, handler.headers["Authorization"]))
        reply(handler, status=200 if handler.headers["Authorization"] else 401)

    assert grab(serve(camera).replace("//", "//me:12#34@") + "/snap?password=leaf#42&channel=0") == FRAME
    assert seen[-1] == ("/snap?password=leaf%2342&channel=0", "Basic bWU6MTIjMzQ=")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "BMP"])
def test_no_picture_is_taken_for_text(serve, kind):
    tent_scene().save(file := io.BytesIO(), kind)
    assert grab(serve(lambda handler: reply(handler, file.getvalue(), Content_Type="text/html"))) == file.getvalue()


@pytest.mark.parametrize(
    ("statistics", "is_offline"),
    [
        ({"cameras": {"tent": {"camera_fps": 0.0}, "door": {"camera_fps": 5.1}}}, True),
        ({"tent": {"camera_fps": 0}}, True),
        ({"cameras": {"tent": {"camera_fps": 5.1}, "door": {"camera_fps": 0}}}, False),
        ("not Frigate at all", False),
    ],
)
def test_frigates_unmarked_error_picture_is_no_night(serve, statistics, is_offline):
    url = serve(
        lambda handler: reply(handler, json.dumps(statistics).encode() if handler.path == "/api/stats" else FRAME)
    )
    with pytest.raises(CameraError, match="offline, says Frigate") if is_offline else nullcontext():
        assert grab(f"{url}/api/tent/latest.jpg?quality=95") == FRAME


@pytest.mark.parametrize(("hours", "changes", "is_stored"), [(5, False, True), (5, True, False), (0.1, False, False)])
def test_a_stored_picture_is_no_fresh_frame(serve, hours, changes, is_stored):
    seeds = itertools.count() if changes else itertools.repeat(0)
    modified = formatdate(time.time() - hours * 3600, usegmt=True)
    url = serve(lambda handler: reply(handler, scene_jpeg(seed=next(seeds)), Last_Modified=modified))
    with pytest.raises(CameraError, match="stored picture from 5 h ago") if is_stored else nullcontext():
        assert grab(f"{url}/img/tent.jpg") == FRAME


@pytest.mark.parametrize("source", [" ", "\t", "\u00a0"])
def test_a_blank_source_is_not_the_working_folder(tent, source):
    with pytest.raises(InputError, match="source: give a folder"):
        tent.add_camera("t", source)


def test_adding_a_camera_tries_it_and_names_the_cause_of_a_failure(cli, serve, free_port, tmp_path):
    (tmp_path / "empty").mkdir()
    for name, (source, words) in enumerate(
        [
            (serve(reply), "It gave a picture of 480 by 360"),
            (tmp_path / "empty", "holds no photos yet"),
            (serve(lambda handler: reply(handler, status=401)), "refused the login"),
            (serve(lambda handler: reply(handler, FRAME[:3000])), "cut short"),
            (serve(reply).replace("http", "https"), "did not set up TLS"),
            (f"http://me:{SECRET}@127.0.0.1:{free_port()}/", "Connection refused"),
        ]
    ):
        done = cli("camera", "add", name, source)
        assert done.returncode == 0 and words in done.stdout + done.stderr and SECRET not in done.stdout + done.stderr
        assert ("gave no picture" in done.stdout) == (name >= 2)
    assert len(cli("camera", "list", "--json").lines) == 6
