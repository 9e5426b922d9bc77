"""One frame from a camera that has to be asked for it. No error here quotes an address, which may hold a password."""

from grow_narrator.host.errors import CameraError, NetworkError
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.records import now
from grow_narrator.tent.sources.frames import Frame, camera_failure
from grow_narrator.tent.sources.programs import grab_rpicam, grab_rtsp, grab_usb
from grow_narrator.tent.sources.snapshots import fetch_snapshot

_GRABBERS = {"http": fetch_snapshot, "rtsp": grab_rtsp, "usb": grab_usb, "rpicam": grab_rpicam}


def grab(settings: CameraSettings) -> Frame:
    try:
        content = _GRABBERS[settings.kind](settings)
    except NetworkError as error:
        raise CameraError(error.cause, error.next_step) from None
    if not content:
        raise camera_failure(
            settings, "sent an empty picture", "If a recorder passes it on, check that it is online there."
        )
    return Frame(content, now(), settings.shown_source)
