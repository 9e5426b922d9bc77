"""One picture over HTTP, from a snapshot address or an MJPEG stream. A status of 200 alone proves nothing."""

import json
import re
import socket
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import unquote

import httpx

from grow_narrator.host.errors import CameraError
from grow_narrator.host.network import connection_failure, require_lan
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.labels import age_in_words
from grow_narrator.tent.sources.frames import GRAB_SECONDS, MAX_FRAME_BYTES, camera_failure

_REFUSED_LOGIN = ("refused the login", "Check the user and password, or any header that it needs.")
_WRONG_SCHEME = ("speaks RTSP on that port", "Start the address with rtsp://.")
_ABOUT_A_LOGIN = re.compile(rb"log ?in|sign ?in|password|unauthori[sz]ed", re.IGNORECASE)
_TEXT = re.compile(rb"[^\x00-\x08\x0e-\x1f\xff]+")
"""Every picture format has one of these bytes near its start."""
_FRIGATE_PATH = re.compile(r"(?P<api>.*/api)/(?P<camera>[\w-]+)/latest\.\w+")


def fetch_snapshot(settings: CameraSettings) -> bytes:
    require_lan(settings.address.hostname or "")
    # No proxy and no redirect, since either could lead off the LAN. A camera's certificate is always self-signed.
    try:
        with httpx.Client(headers=settings.headers, timeout=GRAB_SECONDS, trust_env=False, verify=False) as client:
            return _Fetch(settings, client).current_picture()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.RemoteProtocolError | httpx.ReadError) and _speaks_rtsp(settings):
            raise camera_failure(settings, *_WRONG_SCHEME) from None
        raise connection_failure(f"The camera at {settings.shown_source}", error) from None


def _speaks_rtsp(settings: CameraSettings) -> bool:
    peer = (settings.address.hostname, settings.address.port or (443 if settings.address.scheme == "https" else 80))
    with suppress(OSError), socket.create_connection(peer, timeout=1) as link:
        link.sendall(b"OPTIONS * RTSP/1.0\r\nCSeq: 1\r\n\r\n")
        return link.recv(5) == b"RTSP/"
    return False


class _Fetch:
    def __init__(self, settings: CameraSettings, client: httpx.Client) -> None:
        self._settings = settings
        self._client = client
        self._address = settings.address._replace(netloc=settings.address.netloc.rpartition("@")[2])
        self._deadline = time.monotonic() + GRAB_SECONDS

    def current_picture(self) -> bytes:
        reply, content = self._logged_in_get()
        if self._address.path == "/capture" and reply.is_success:  # An ESP32-CAM first sends its previous frame.
            reply, content = self._get(self._address.geturl())
        self._require_a_picture(reply, content)
        if reply.headers.get("X-Frigate-Offline", "").lower() == "true" or self._frigate_has_lost_it():
            raise camera_failure(self._settings, "is offline, says Frigate", "Check that camera in Frigate.")
        age = _seconds_since_modified(reply)
        # Some cameras state one old date for ever, so the picture has to stay the same as well.
        if age > self._settings.longest_gap_seconds and self._stays_the_same(content):
            raise camera_failure(
                self._settings,
                f"sent a stored picture from {age_in_words(age)}",
                "Use an address that takes a new one, such as /snapshot/ in place of /img/ on a Wyze bridge.",
            )
        return content

    def _logged_in_get(self) -> tuple[httpx.Response, bytes]:
        """Digest is tried first, since it never sends the password itself."""
        address = self._settings.address
        login = (unquote(address.username or ""), unquote(address.password or ""))
        for auth in (httpx.DigestAuth(*login), httpx.BasicAuth(*login)) if any(login) else (httpx.Auth(),):
            self._client.auth = auth
            reply, content = self._get(self._address.geturl())
            if reply.status_code not in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
                break
        return reply, content

    def _get(self, url: str) -> tuple[httpx.Response, bytes]:
        """The reply and its body, or of an endless stream the first picture."""
        with self._client.stream("GET", url) as reply:
            is_stream = reply.headers.get("Content-Type", "").lower().startswith("multipart/")
            content = bytearray()
            for chunk in reply.iter_bytes() if reply.is_success else ():
                content += chunk
                if len(content) > MAX_FRAME_BYTES or time.monotonic() > self._deadline:
                    raise camera_failure(
                        self._settings,
                        f"took over {GRAB_SECONDS} s or {MAX_FRAME_BYTES // 10**6} MB for one picture",
                        "If that address is a video, use the camera's snapshot or RTSP address.",
                    )
                if is_stream and (part := _first_part(content)):
                    return reply, part
            return reply, bytes(content)

    def _require_a_picture(self, reply: httpx.Response, content: bytes) -> None:
        """The body is never quoted, since a camera may echo its password."""
        answered, start = f"answered {reply.status_code}", content[:200].lstrip(b"\xef\xbb\xbf \t\r\n")
        if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            failure = f"{answered}, and {_REFUSED_LOGIN[0]}", _REFUSED_LOGIN[1]
        elif reply.has_redirect_location:
            failure = (
                answered,
                "Redirects are not followed, so give the final address. A bridge does this when its camera is offline.",
            )
        elif reply.status_code == httpx.codes.NOT_FOUND:
            failure = answered, "Check the address's path."
        elif reply.status_code == httpx.codes.BAD_REQUEST and _speaks_rtsp(self._settings):
            failure = _WRONG_SCHEME
        elif reply.status_code != httpx.codes.OK:
            failure = answered, "See its log, or restart it."
        elif start.startswith(b"<"):
            failure = (
                "sent a web page, and not a picture",
                "Give the address of its snapshot or stream, with any login.",
            )
        elif _TEXT.fullmatch(start):
            is_about_a_login = _ABOUT_A_LOGIN.search(content[:2000])
            failure = (
                _REFUSED_LOGIN
                if is_about_a_login
                else ("sent text, and not a picture", "Open that address in a browser to read it.")
            )
        else:
            return
        raise camera_failure(self._settings, *failure)

    def _frigate_has_lost_it(self) -> bool:
        """Frigate may send an unmarked error picture for a dead camera, and only its statistics give that away."""
        if not (path := _FRIGATE_PATH.fullmatch(self._address.path)):
            return False
        with suppress(httpx.HTTPError, CameraError, ValueError, LookupError, TypeError, AttributeError):
            statistics = json.loads(
                self._get(self._address._replace(path=f"{path['api']}/stats", query="").geturl())[1]
            )
            return bool(statistics.get("cameras", statistics)[path["camera"]]["camera_fps"] == 0)
        return False

    def _stays_the_same(self, content: bytes) -> bool:
        time.sleep(1)
        return self._get(self._address.geturl())[1] == content


def _seconds_since_modified(reply: httpx.Response) -> float:
    """By the server's own clock, which may be wrong. Zero if it does not say."""
    try:
        sent, modified = (parsedate_to_datetime(reply.headers[name]) for name in ("Date", "Last-Modified"))
        return (sent - modified).total_seconds()
    except (KeyError, ValueError, TypeError):
        return 0


def _first_part(stream: bytearray) -> bytes | None:
    start = stream.find(b"\xff\xd8\xff")
    if start < 0:
        return None
    if length := re.search(rb"(?i)content-length:\s*(\d{1,9})", stream[:start]):
        return bytes(stream[start : start + int(length[1])]) if len(stream) >= start + int(length[1]) else None
    # An EXIF thumbnail has an end marker too, so the picture ends at the marker just before the next boundary.
    end = re.search(rb"\xff\xd9\0*(?:\r?\n)*--", stream)
    return bytes(stream[start : end.start() + 2]) if end else None
