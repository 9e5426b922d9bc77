"""The words for what a grower can tell a camera, and the signs for statuses. Every screen takes them from here."""

from typing import NamedTuple

SOURCES = "a folder, an http:// or rtsp:// address, /dev/videoN for USB, or rpicam:0 for a Raspberry Pi camera"
SNOOZE_HOURS = 12
STATUS_SIGNS = {"healthy": "✓", "worth_your_eyes": "▲", "finding": "●", "learning": "…"}
OTHER_STATUS_SIGN = "?"
REVIEW_ANSWERS = {"fine": "It was fine", "problem": "A real problem", "unsure": "Not sure"}


class NoteLabel(NamedTuple):
    text: str
    forgets_baseline: bool = False


NOTES = {
    "trained": NoteLabel("I trained or defoliated"),
    "flip": NoteLabel("I flipped to flower"),
    "late_flower": NoteLabel("It is late flower"),
    "harvest": NoteLabel("I harvested", forgets_baseline=True),
    "new_grow": NoteLabel("A new grow has started", forgets_baseline=True),
    "moved": NoteLabel("I moved the camera", forgets_baseline=True),
}


def age_in_words(seconds: float | None) -> str:
    if seconds is None:
        return "no frame yet"
    if seconds < 90:
        return "just now"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min ago"
    return f"{seconds / 3600:.0f} h ago" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days ago"
