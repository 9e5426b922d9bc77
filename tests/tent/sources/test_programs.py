"""RTSP against a real MediaMTX, fed by a real ffmpeg. rpicam-still is a stand-in, since it needs the board."""

import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from grow_narrator.evals.scenes import scene_jpeg, tent_scene
from grow_narrator.host.errors import CameraError
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.sources import live

PASSWORD = "s3cret#Pw"
ENCODERS = {"h264": "libx264 -x264-params scenecut=0", "h265": "libx265 -x265-params scenecut=0:open-gop=0:log-level=0"}
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def grab(source):
    return live.grab(CameraSettings.parse(name="t", source=source)).content


@pytest.fixture(scope="module")
def rtsp_server(tmp_path_factory, free_port, eventually):
    """Its streams have a key frame every three seconds, so a reader nearly always joins between two."""
    if not (shutil.which("mediamtx") and shutil.which("ffmpeg")):
        pytest.skip("needs MediaMTX and ffmpeg")
    folder, host = tmp_path_factory.mktemp("rtsp"), f"127.0.0.1:{free_port()}"
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "me", "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    settings = {"rtspAddress": host, "rtspTransports": ["tcp"], "authInternalUsers": users, "paths": {"all_others": {}}}
    (folder / "mediamtx.yml").write_text(json.dumps(settings | dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)))
    tent_scene().save(folder / "scene.png")
    with (folder / "log").open("w") as log:
        running = [subprocess.Popen(["mediamtx"], cwd=folder, stdout=log)]
    try:
        eventually(lambda: "listener opened" in (folder / "log").read_text())
        for name, encoder in ENCODERS.items():
            encode = f"-loop 1 -r 10 -i scene.png -t 3 -pix_fmt yuv420p -g 30 -bf 0 -c:v {encoder} {name}.mp4"
            subprocess.run(["ffmpeg", "-v", "error", *encode.split()], cwd=folder, check=True)
            publish = f"-re -stream_loop -1 -i {name}.mp4 -c copy -rtsp_transport tcp -f rtsp rtsp://{host}/{name}"
            running.append(subprocess.Popen(["ffmpeg", "-nostdin", "-v", "quiet", *publish.split()], cwd=folder))
        eventually(lambda: (folder / "log").read_text().count("is publishing") == 2)
        yield host
    finally:
        for process in running:
            process.kill()
            process.wait()


@pytest.mark.parametrize("codec", ENCODERS)
def test_a_whole_frame_over_rtsp_with_no_password_on_a_command_line(rtsp_server, monkeypatch, codec):
    commands, run = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda command, **more: commands.append(command) or run(command, **more))
    for _ in range(2):
        picture = Image.open(io.BytesIO(grab(f"rtsp://me:{PASSWORD}@{rtsp_server}/{codec}?it's")))
        assert picture.size == (480, 360)
        assert np.abs(np.asarray(picture, int) - np.asarray(tent_scene())).mean() < 6
    assert commands and "s3cret" not in repr(commands)


@pytest.mark.parametrize(
    ("password", "path", "cause"),
    [("s3cret-wrong", "h264", "refused the login"), (PASSWORD, "h266", "no stream at that path")],
)
def test_an_rtsp_failure_names_its_cause(rtsp_server, password, path, cause):
    with pytest.raises(CameraError, match=cause) as failure:
        grab(f"rtsp://me:{password}@{rtsp_server}/{path}")
    assert "s3cret" not in str(failure.value)


def test_http_on_an_rtsp_port_is_told_the_right_scheme(rtsp_server):
    with pytest.raises(CameraError, match="speaks RTSP"):
        grab(f"http://{rtsp_server}/h264")


@needs_ffmpeg
def test_a_closed_port_and_a_missing_device(free_port):
    with pytest.raises(CameraError, match="Connection refused") as failure:
        grab(f"rtsp://me:{PASSWORD}@127.0.0.1:{free_port()}/live")
    assert "s3cret" not in str(failure.value)
    with pytest.raises(CameraError, match="No such file"):
        grab("/dev/video99")


@pytest.fixture
def raspberry_pi(tmp_path, monkeypatch):
    """It has one ribbon camera."""
    (tmp_path / "still.jpg").write_bytes(scene_jpeg())
    (program := tmp_path / "rpicam-still").write_text(f"""#!{sys.executable}
import sys
options = dict(zip(sys.argv, sys.argv[1:]))
if options["--camera"] != "0":
    sys.exit("ERROR: *** selected camera is not available ***")
if options["--output"] == "-":
    sys.stdout.buffer.write(open("{tmp_path}/still.jpg", "rb").read())
""")
    program.chmod(0o755)
    for device, name in (("video0", "rp1-cfe-csi2_ch0"), ("video4", "rp1-cfe-fe_image0")):
        (folder := tmp_path / "sys/class/video4linux" / device).mkdir(parents=True)
        (folder / "name").write_text(f"{name}\n")
    monkeypatch.setenv("NARRATOR_SYSROOT", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    return program


@pytest.mark.parametrize("source", ["rpicam:0", "rpicam:", "/dev/video0"])
def test_a_ribbon_camera_is_read_through_rpicam_still(raspberry_pi, tent, source):
    tent.add_camera("Pi", source)
    assert tent.check_now("Pi").verdict.status == "learning"


def test_a_ribbon_cameras_failures_name_their_cause(raspberry_pi):
    for source, cause in (("rpicam:1", "--list-cameras"), ("/dev/video4", "Give it as rpicam:0")):
        with pytest.raises(CameraError, match=cause):
            grab(source)
    raspberry_pi.unlink()
    with pytest.raises(CameraError, match="install rpicam-apps"):
        grab("/dev/video0")
