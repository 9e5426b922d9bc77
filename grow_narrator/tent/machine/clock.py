"""Placing an item in time. The time that a camera states is used only while it is plausible."""

from typing import NamedTuple

from pydantic import BaseModel

AHEAD_SECONDS = 10 * 60
BEHIND_SECONDS = 90 * 60
"""More than an hour, so that the end of summer time is not taken for a wrong clock."""
NEVER_SET_BEFORE = 1_262_304_000
"""The start of 2010. A camera that has lost power starts again in 1970 or 2000."""
PROOF_ITEMS, PROOF_SECONDS = 3, 10 * 60
"""A clock is known to be wrong after this many items, whose arrivals span at least this long."""
SLOW_PROOF_SECONDS = 2 * 3600
"""Times that are merely old take longer, since a backlog may be arriving slowly."""


class Arrival(NamedTuple):
    """Unix times."""

    stated: float
    arrived: float | None = None
    """None when the stated time cannot be doubted: this machine took the frame, or it comes from an archive."""


class Placed(NamedTuple):
    time: float
    is_current: bool
    """False for an item that is late or dated in the future. It may raise an alarm, and ends none."""


class Offset(BaseModel):
    """A run of items that state a time far from their arrival."""

    first: tuple[float, float]
    """When the first of them said that it was taken, and when it arrived."""
    latest_stated: float
    items: int = 0

    def goes_on_with(self, stated: float, arrived: float) -> bool:
        """A wrong clock keeps pace with the true one. A backlog, or a heap of old photos, runs far faster."""
        keeps_pace = abs(stated - self.first[0]) <= 1.5 * (arrived - self.first[1]) + AHEAD_SECONDS
        return keeps_pace and stated >= self.latest_stated - BEHIND_SECONDS


class Clock(BaseModel):
    hour: float = 0
    """The camera's own clock, in hours. It follows the current items' times, but never runs backwards."""
    last_taken: float | None = None
    last_arrived: float | None = None
    offset: Offset | None = None
    doubts: int = 0
    """How many more rightly dated items it takes before the camera's clock is trusted again."""

    @property
    def is_wrong(self) -> bool:
        return self.doubts > 0

    def place(self, arrival: Arrival) -> Placed:
        stated, arrived = arrival
        if arrived is None:
            self._advance(stated, stated)
            return Placed(stated, is_current=True)
        is_impossible = not NEVER_SET_BEFORE <= stated <= arrived + AHEAD_SECONDS
        has_lasted = self._follow_offset(stated, arrived, is_impossible or stated < arrived - BEHIND_SECONDS)
        is_proved_wrong = has_lasted >= (PROOF_SECONDS if is_impossible else SLOW_PROOF_SECONDS)
        if is_impossible or is_proved_wrong:
            self.doubts = PROOF_ITEMS
        elif not self.offset:
            self.doubts = max(self.doubts - 1, 0)
        if is_proved_wrong:
            # The years that a wrong clock was out by did not pass, so they are left out of `hour`.
            self.last_taken = self.last_arrived
            self._advance(arrived, arrived)
            return Placed(arrived, is_current=True)
        if is_impossible:
            return Placed(arrived, is_current=False)
        # If the latest item lies in the future, this machine's own clock was set back, and nothing is late.
        if self.last_taken is not None and stated < self.last_taken <= arrived + AHEAD_SECONDS:
            return Placed(stated, is_current=False)
        self._advance(min(stated, arrived), arrived)
        return Placed(stated, is_current=True)

    def _follow_offset(self, stated: float, arrived: float, is_off: bool) -> float:
        """Returns for how long the clock has been off, or 0 until enough items show that."""
        if not is_off:
            self.offset = None
            return 0
        if not (self.offset and self.offset.goes_on_with(stated, arrived)):
            self.offset = Offset(first=(stated, arrived), latest_stated=stated)
        self.offset.latest_stated, self.offset.items = stated, self.offset.items + 1
        return arrived - self.offset.first[1] if self.offset.items >= PROOF_ITEMS else 0

    def _advance(self, taken: float, arrived: float) -> None:
        """A jump backwards counts as a few minutes passing."""
        hours = (taken - (self.last_taken or 0)) / 3600
        self.hour += hours if hours >= 0 else 0.1
        self.last_taken, self.last_arrived = taken, arrived
