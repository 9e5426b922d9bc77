"""One picture through another program: ffmpeg for RTSP and USB, and rpicam-still for a Raspberry Pi's own camera."""

import subprocess
from pathlib import Path

from grow_narrator.host.network import require_lan
from grow_narrator.host.npu import system_file
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.sources.frames import GRAB_SECONDS, camera_failure

_IN_USE = ("is in use", "Stop the other program that has it open.")
_CAUSES = {
    "unknown keyword": ("needs ffmpeg 5 or later", "Upgrade it, or use the camera's snapshot address."),
    "401 Unauthorized": ("refused the login", "Check the user and password."),
    "403 Forbidden": ("refused the login", "Check that this user may watch it."),
    "404 Not Found": ("has no stream at that path", "Check the path, and that anything which feeds it is running."),
    "400 Bad Request": ("has no stream at that path", "Check the path."),
    "Connection refused": ("cannot be reached (Connection refused)", "Check the port, and that RTSP is switched on."),
    "No route to host": ("cannot be reached (No route to host)", "Check its power and address."),
    "No such file": ("is not there (No such file)", "Plug it in, and look for it in /dev/v4l/by-id."),
    "Permission denied": ("may not be opened by this user", "Add the user to the video group, and log in again."),
    "Not a video capture device": ("gives no video", "A USB camera has several devices. Use the lowest number."),
    "no cameras available": ("was not found", "Check its ribbon cable, then run rpicam-still --list-cameras."),
    "selected camera is not available": ("was not found", "Take its number from rpicam-still --list-cameras."),
    "failed to acquire camera": _IN_USE,
    "busy": _IN_USE,
    "Invalid data found": ("sent nothing that ffmpeg can read", "Check the port and the path."),
}
"""What a program's errors may hold, each with its cause and the next step."""
_PACKAGES = {"ffmpeg": "ffmpeg", "rpicam-still": "rpicam-apps"}
_RIBBON_DRIVERS = ("unicam", "rp1-cfe")


def grab_rtsp(settings: CameraSettings) -> bytes:
    require_lan(settings.address.hostname or "")
    # Every user of the machine can read a command line, so the address and its password go in on stdin.
    address = settings.address.geturl().replace("'", r"'\''")
    playlist = f"file '{address}'\noption rtsp_transport tcp\noption allowed_media_types video\n"
    source = ["-f", "concat", "-safe", "0", "-protocol_whitelist", "pipe,rtsp,rtsps,rtp,tcp,tls", "-i", "pipe:0"]
    # An H.265 stream that is joined between key frames decodes as flat grey until the next one.
    return _run(settings, _ffmpeg("-skip_frame", "nokey", *source), playlist)


def grab_usb(settings: CameraSettings) -> bytes:
    device = Path(settings.source).resolve().name
    # A Raspberry Pi shows its ribbon camera as video devices too, which give only raw sensor data.
    if (system_file(f"/sys/class/video4linux/{device}/name") or "").startswith(_RIBBON_DRIVERS):
        if device != "video0":
            raise camera_failure(settings, "is a Raspberry Pi's ribbon camera", "Give it as rpicam:0 or rpicam:1.")
        return _run(settings, _rpicam_still("0"))
    # The first second is skipped, so that the exposure can settle.
    return _run(settings, _ffmpeg("-f", "v4l2", "-video_size", "1920x1080", "-i", settings.source, "-ss", "1"))


def grab_rpicam(settings: CameraSettings) -> bytes:
    return _run(settings, _rpicam_still(settings.source.partition(":")[2] or "0"))


def _ffmpeg(*source: str) -> list[str]:
    return ["ffmpeg", "-nostdin", "-v", "error", *source, "-frames:v", "1", "-q:v", "2", "-f", "mjpeg", "-"]


def _rpicam_still(number: str) -> list[str]:
    """Its timeout is the milliseconds in which exposure and focus settle."""
    return ["rpicam-still", "--camera", number, "--nopreview", "--timeout", "2000", "--output", "-"]


def _run(settings: CameraSettings, command: list[str], stdin: str = "") -> bytes:
    """The program's own errors are never passed on, since they quote the whole address."""
    program = command[0]
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=GRAB_SECONDS, check=False)
    except FileNotFoundError:
        raise camera_failure(
            settings, f"needs {program}", f"Install it: sudo apt install {_PACKAGES[program]}"
        ) from None
    except subprocess.TimeoutExpired:
        next_step = "Check its power and address. A stream must send a key frame at least every 10 seconds."
        raise camera_failure(settings, f"sent no picture in {GRAB_SECONDS} s", next_step) from None
    if done.returncode:
        unknown = (f"gave no picture ({program} failed)", "Check its power, address and password.")
        raise camera_failure(
            settings, *next((_CAUSES[words] for words in _CAUSES if words.encode() in done.stderr), unknown)
        )
    return done.stdout
