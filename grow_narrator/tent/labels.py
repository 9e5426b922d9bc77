"""The fixed words about a camera, and the signs for statuses. Every screen takes them from here."""

from typing import NamedTuple

SOURCES = "a folder, an http:// or rtsp:// address, /dev/videoN for USB, or rpicam:0 for a Raspberry Pi camera"
SNOOZE_HOURS = 12
STATUS_SIGNS = {"healthy": "✓", "worth_your_eyes": "▲", "finding": "●", "learning": "…"}
OTHER_STATUS_SIGN = "?"
REVIEW_ANSWERS = {"fine": "It was fine", "problem": "A real problem", "unsure": "Not sure"}


class NoteLabel(NamedTuple):
    text: str
    forgets_baseline: bool = False


EPISODE_QUESTION = "This camera has an open alert. Is that settled too?"
EPISODE_ANSWERS = {"no": "No, keep the alert open", "yes": "Yes, I have looked: close the alert"}
"""Asked before a note or a confirmation, which would otherwise hide a real problem."""


NOTES = {
    "trained": NoteLabel("I trained or defoliated"),
    "flip": NoteLabel("I flipped to flower"),
    "late_flower": NoteLabel("It is late flower"),
    "harvest": NoteLabel("I harvested", forgets_baseline=True),
    "new_grow": NoteLabel("A new grow has started", forgets_baseline=True),
    "moved": NoteLabel("I moved the camera", forgets_baseline=True),
}


def undo_label(note: str) -> str:
    return f"Undo: {NOTES[note].text if note in NOTES else 'I confirmed a baseline'}"


HELD_NOTICE = (
    "Its alert is still open, and frames cannot clear it, since the camera's reference has changed. "
    "Once the plants look well, confirm again and close the alert."
)


class FaultNotice(NamedTuple):
    title: str
    text: str
    over: str = ""


NOTICES = {
    "lamp_off": FaultNotice(
        "the lamp is off",
        "The lamp is off at an hour when it is usually on. Check it and its timer. If you meant that, confirm again.",
        "the lamp is on again",
    ),
    "lamp_on": FaultNotice(
        "the lamp has stayed on",
        "The lamp is on at an hour when it should be off. Check its timer. If you meant that, confirm again.",
        "the lamp is off again",
    ),
    "wrong_clock": FaultNotice(
        "its clock is wrong",
        "This camera's clock is wrong, so its pictures are timed as they arrive. Set its date and time zone.",
        "its clock is right again",
    ),
    "smeared": FaultNotice(
        "its pictures are smeared",
        "Pictures are arriving smeared, and those are not read. Check the camera's network, or lower its bit rate.",
        "its pictures are whole again",
    ),
    "banded": FaultNotice(
        "its pictures have bands",
        "Pictures have dark bands, and those are not read. If the lamp flickers, turn on the camera's anti-flicker.",
        "the bands have gone",
    ),
}
"""Faults under which a camera may still see its plants. Their wording is fixed, since no verdict states them."""
_BLINDING_TITLES = {
    "no_picture": "no new pictures",
    "frozen": "no new pictures",
    "too_dark": "it has been dark for too long",
    "colour_cast": "the colour of its light has changed",
    "resized": "its pictures have changed size",
}


def fault_notice(fault: str) -> FaultNotice:
    """The words for any fault, to go beside a verdict that is about something else."""
    title = _BLINDING_TITLES.get(fault, "its pictures cannot be read")
    return NOTICES.get(fault) or FaultNotice(title, f"This camera also needs attention: {title}.")


def fixed_alert_text(kind: str, fault: str | None) -> str | None:
    """The words for an alert that its reading's narration would not explain."""
    if notice := NOTICES.get(fault or ""):
        return notice.text if kind == "fault" else f"For this camera, {notice.over}."
    return None


def age_in_words(seconds: float | None) -> str:
    if seconds is None:
        return "no frame yet"
    if seconds < 90:
        return "just now"
    if seconds < 5400:
        return f"{seconds / 60:.0f} min ago"
    return f"{seconds / 3600:.0f} h ago" if seconds < 48 * 3600 else f"{seconds / 86400:.0f} days ago"
