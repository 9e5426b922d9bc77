"""One frame from a snapshot address, an MJPEG stream, RTSP or a USB camera."""

import re
import subprocess
import time
from urllib.parse import unquote, urlsplit

import httpx

from grow_narrator.host.errors import CameraError, NetworkError
from grow_narrator.host.network import require_lan
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.records import now
from grow_narrator.tent.sources.frames import MAX_FRAME_BYTES, Frame

TIMEOUT_SECONDS = 20
_NEXT_STEP = "Check its power, address and password."
_FFMPEG_FAILURES = (
    "401 Unauthorized",
    "404 Not Found",
    "Connection refused",
    "No such file",
    "Permission denied",
    "busy",
)


def grab(settings: CameraSettings) -> Frame:
    """Fetch one frame. Errors from httpx and ffmpeg are not passed on, since they quote the whole secret address."""
    try:
        if settings.kind != "usb":
            require_lan(urlsplit(settings.source).hostname or "")
        content = _over_http(settings) if settings.kind == "http" else _through_ffmpeg(settings)
    except NetworkError as error:
        raise CameraError(error.cause, error.next_step) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise _failed(settings, f"did not answer ({type(error).__name__})") from None
    if not content:
        raise _failed(settings, "sent an empty picture")
    return Frame(content, now(), settings.shown_source)


def _failed(settings: CameraSettings, what: str) -> CameraError:
    return CameraError(f"The camera at {settings.shown_source} {what}", _NEXT_STEP)


def _over_http(settings: CameraSettings) -> bytes:
    address, deadline = urlsplit(settings.source), time.monotonic() + TIMEOUT_SECONDS
    login = (unquote(address.username or ""), unquote(address.password or ""))
    url = address._replace(netloc=address.netloc.rpartition("@")[2]).geturl()
    # No proxy and no redirect, since either could lead off the LAN. A camera's certificate is always self-signed.
    with httpx.Client(headers=settings.headers, timeout=TIMEOUT_SECONDS, trust_env=False, verify=False) as client:
        for auth in (httpx.DigestAuth(*login), httpx.BasicAuth(*login)) if any(login) else (None,):
            if address.path == "/capture":  # An ESP32-CAM first sends a stale frame, so one is fetched and discarded.
                with client.stream("GET", url, auth=auth) as reply:
                    _picture_in(reply, settings, deadline)
            with client.stream("GET", url, auth=auth) as reply:
                if reply.headers.get("X-Frigate-Offline", "").lower() == "true":
                    raise _failed(settings, "is offline, says Frigate")
                if reply.status_code == httpx.codes.OK:
                    return _picture_in(reply, settings, deadline)
                if reply.status_code not in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
                    break
    raise _failed(settings, f"answered {reply.status_code}")


def _picture_in(reply: httpx.Response, settings: CameraSettings, deadline: float) -> bytes:
    is_stream = reply.headers.get("Content-Type", "").lower().startswith("multipart/")
    content = bytearray()
    for chunk in reply.iter_bytes():
        content += chunk
        if len(content) > MAX_FRAME_BYTES or time.monotonic() > deadline:
            raise _failed(settings, f"took over {TIMEOUT_SECONDS} s or {MAX_FRAME_BYTES // 10**6} MB for one picture")
        if is_stream and (part := _first_part(content)):
            return part
    return bytes(content)


def _first_part(stream: bytearray) -> bytes | None:
    start = stream.find(b"\xff\xd8\xff")
    if start < 0:
        return None
    if length := re.search(rb"(?i)content-length:\s*(\d{1,9})", stream[:start]):
        return bytes(stream[start : start + int(length[1])]) if len(stream) >= start + int(length[1]) else None
    # An EXIF thumbnail has an end marker too, so the picture ends at the marker just before the next boundary.
    end = re.search(rb"\xff\xd9\0*(?:\r?\n)*--", stream)
    return bytes(stream[start : end.start() + 2]) if end else None


def _through_ffmpeg(settings: CameraSettings) -> bytes:
    playlist = ""
    if settings.kind == "rtsp":
        # Every user of the machine can read a command line, so the address and its password go in on stdin.
        address = settings.source.replace("'", r"'\''")
        playlist = f"file '{address}'\noption rtsp_transport tcp\noption allowed_media_types video\n"
        source = ["-f", "concat", "-safe", "0", "-protocol_whitelist", "pipe,rtsp,rtsps,rtp,tcp,tls", "-i", "pipe:0"]
    else:
        # The first second is skipped, so that the exposure can settle.
        source = ["-f", "v4l2", "-video_size", "1920x1080", "-i", settings.source, "-ss", "1"]
    command = ["ffmpeg", "-nostdin", "-v", "error", *source, "-frames:v", "1", "-q:v", "2", "-f", "mjpeg", "-"]
    try:
        done = subprocess.run(
            command, input=playlist.encode(), capture_output=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except FileNotFoundError:
        raise CameraError("RTSP and USB cameras need ffmpeg", "Install it: sudo apt install ffmpeg") from None
    except subprocess.TimeoutExpired:
        raise _failed(settings, f"sent no picture in {TIMEOUT_SECONDS} s") from None
    if done.returncode:
        if b"unknown keyword" in done.stderr:
            raise CameraError(
                "RTSP cameras need ffmpeg 5 or later", "Upgrade it, or use the camera's snapshot address."
            )
        cause = next((known for known in _FFMPEG_FAILURES if known.encode() in done.stderr), "ffmpeg failed")
        raise _failed(settings, f"gave no picture ({cause})")
    return done.stdout
