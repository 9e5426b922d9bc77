"""What is done to a healthy time-lapse once its baseline is confirmed: a decline, or something harmless."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from PIL import Image

from grow_narrator.evals.cameras import edits
from grow_narrator.verdicts.verdict import Change

DECLINE_HOURS, RUN_HOURS = 48, 72
"""A decline is complete after the first, and must be caught by the second."""
MARKED_SHARE = 0.25
"""Marks spread until the end of the run, and then cover this much of the leaves."""


class Moment(NamedTuple):
    hours: float
    """Since the baseline was confirmed."""
    frame: int
    seed: int

    @property
    def progress(self) -> float:
        return min(self.hours / DECLINE_HOURS, 1)

    @property
    def frame_seed(self) -> int:
        return 1000 * self.seed + self.frame


Edit = Callable[[Image.Image, Moment], Image.Image]


@dataclass(frozen=True)
class Scenario:
    name: str
    shows: Change | None
    """The change that a decline should be reported as. Something harmless has none."""
    edit: Edit
    one_of_four: bool = False
    """Whether the frame is shown four times over, with only one of them edited."""
    alone: str | None = None
    """The name of the same decline on the frame by itself."""

    def frame(self, picture: Image.Image, moment: Moment | None) -> Image.Image:
        """A frame of the baseline has no moment."""
        edited = self.edit(picture, moment) if moment else picture
        return edits.side_by_side([picture, edited, picture, picture]) if self.one_of_four else edited


def _marks(kind: str) -> Edit:
    return lambda picture, at: edits.paint_marks(picture, kind, MARKED_SHARE * at.hours / RUN_HOURS, at.seed)


def _now_and_then(edit: Callable[[Image.Image, int], Image.Image], every: int) -> Edit:
    return lambda picture, at: picture if at.frame % every else edit(picture, at.frame_seed)


def _night(picture: Image.Image, at: Moment) -> Image.Image:
    return edits.night_with_a_display(picture, at.seed + int(at.hours // 24)) if at.frame % 9 < 4 else picture


_WILT = Scenario("wilt", "droop", lambda picture, at: edits.wilt(picture, at.progress))
_YELLOWING = Scenario("yellowing", "yellowing", lambda picture, at: edits.yellow(picture, at.progress))
_REMOVAL = Scenario("removal", "lost_canopy", lambda picture, _: edits.remove_plants(picture))
_MARKS = {kind: Scenario(f"{kind} marks", "marks", _marks(kind)) for kind in edits.MARK_COLOURS}
_HARMLESS: dict[str, Edit] = {
    "nights with a display": _night,
    "a fan": _now_and_then(edits.sway, 1),
    "hands": _now_and_then(edits.with_a_hand, 7),
    "dimming": lambda picture, _: edits.under_light(picture, (0.7, 0.7, 0.7)),
    "a cast": lambda picture, at: edits.under_light(picture, (1 + 0.15 * at.progress, 1, 1 - 0.2 * at.progress)),
    "bands": _now_and_then(edits.banded, 1),
    "smears": _now_and_then(edits.smeared, 2),
    "a small bump": lambda picture, _: edits.shifted(picture, 0.04, -0.02),
    "a bump": lambda picture, _: edits.shifted(picture, -0.12, 0.05),
}
GROWTH = Scenario("growth", None, lambda picture, _: picture)
"""The time-lapse as it is. It alone runs to the end."""
SCENARIOS = [
    _WILT,
    _YELLOWING,
    _REMOVAL,
    *_MARKS.values(),
    *(
        replace(alone, name=f"{alone.name}, one of four", alone=alone.name, one_of_four=True)
        for alone in (_WILT, _YELLOWING, _REMOVAL, _MARKS["brown"])
    ),
    GROWTH,
    Scenario("growth, four plants", None, GROWTH.edit, one_of_four=True),
    *(Scenario(name, None, edit) for name, edit in _HARMLESS.items()),
]
