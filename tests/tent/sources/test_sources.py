import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from datetime import datetime, timedelta

import pytest
from PIL import Image

from grow_narrator.evals.scenes import scene_jpeg, tent_scene
from grow_narrator.host import network
from grow_narrator.host.errors import CameraError, InputError
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.sources import live
from grow_narrator.tent.sources.frame_times import time_of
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


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20260302T134501.jpg", "2026-03-02 13:45:01"),
        ("IMG_20260302_134501123.jpg", "2026-03-02 13:45:01"),
        ("cam2-2026-03-02_13-45-01.JPG", "2026-03-02 13:45:01"),
        ("Tent 2026-03-02 at 13.45.01.png", "2026-03-02 13:45:01"),
        ("01-20260302134501-07.jpg", "2026-03-02 13:45:01"),
        ("2026-03-02/13-45-01.jpg", "2026-03-02 13:45:01"),
        ("2026/03/02/1345.jpg", "2026-03-02 13:45:00"),
        ("2026-03-02.jpg", "2026-03-02 12:00:00"),
        ("1772459101.jpg", str(datetime.fromtimestamp(1772459101))),
        ("DSC_0042.jpg", "2026-07-01 08:00:00"),
        ("20269999_999999.jpg", "2026-07-01 08:00:00"),
    ],
)
def test_time_from_the_name_or_else_the_file(tmp_path, name, expected):
    path = tmp_path / "grow 2025-12-01" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(FRAME)
    os.utime(path, (datetime(2026, 7, 1, 8).timestamp(),) * 2)
    assert str(time_of(path, tmp_path / "grow 2025-12-01")) == expected


def test_exif_outranks_the_name(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: "2025:05:06 07:08:09", 0x9011: "+02:00"})
    tent_scene().save(path := tmp_path / "20260302T134501.jpg", exif=exif)
    assert time_of(path, tmp_path).isoformat() == "2025-05-06T07:08:09+02:00"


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


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_rtsp_and_usb_failures_through_the_real_ffmpeg():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(CameraError, match="Connection refused") as failure:
            grab(f"rtsp://me:{SECRET}@127.0.0.1:{unused.getsockname()[1]}/live")
    assert SECRET not in str(failure.value)
    with pytest.raises(CameraError, match="No such file"):
        grab("/dev/video99")


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_frame_over_rtsp_with_no_password_on_a_command_line(rtsp_camera, monkeypatch):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **more: commands.append(command) or run(command, **more))
    picture = Image.open(io.BytesIO(grab(rtsp_camera.replace("//", f"//me:it's {SECRET}@"))))
    assert commands and SECRET not in repr(commands)
    assert picture.size == (480, 360)
    assert picture.getpixel((240, 335))[0] > 120 > picture.getpixel((240, 335))[2]  # The pot.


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
