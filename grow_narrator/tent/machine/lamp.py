"""A camera's light schedule, learned from its frames, and whether the lamp is keeping to it."""

from itertools import combinations
from statistics import median
from typing import Literal

from pydantic import BaseModel

Colour = tuple[float, float, float]
Span = tuple[float, float]
"""The hours of the two frames between which the lamp switched."""
LampFault = Literal["lamp_off", "lamp_on"]

DAY = 24
SWITCHES_KEPT, SWITCHES_AGREEING, TIMER_HOURS = 4, 3, 0.1
"""A timer's schedule is one on which three of the last four switches each way agree to within six minutes."""
COLOURS_KEPT, FEWEST_COLOURS, STEADY_WITHIN, STEADY_SHARE = 24, 10, 0.06, 0.8
SUMMER_TIME_HOURS = 1.05
"""A timer may move by an hour with the clocks, so that much either side of a switch is let pass."""
WRONG_FOR_HOURS = 0.5
"""A lamp that is switched for less than this is somebody at work in the tent."""
LONGEST_GAP_HOURS = 3
NEVER_DARK_HOURS = 3 * DAY
FLOWERING_DAY_HOURS = 14
"""After a flip, neither a day nor a night should be longer."""
SHORTEST_FLOWERING_DAY_HOURS = 10
VISIT_HOURS = 1.5
"""Light for less than this, counted between the dark frames either side, may be a visit and not the start of a day."""


class Lamp(BaseModel):
    is_on: bool | None = None
    seen: float = 0
    since: float = 0
    """From when every frame has shown the lamp as it is now."""
    ons: list[Span] = []
    offs: list[Span] = []
    is_never_dark: bool = False
    colours: list[tuple[float, Colour]] = []
    """The mean colour of one lit frame in each hour."""
    flipped: float | None = None
    """When the grower said that the days and nights would be equal, until a schedule shows."""
    wrong_since: float | None = None
    fault: LampFault | None = None

    def see(self, hour: float, colour: Colour | None) -> None:
        """Follow one frame, which has no colour if the lamp is off."""
        is_on = colour is not None
        if self.is_on != is_on:
            self._switch(is_on, hour)
        elif hour - self.seen > LONGEST_GAP_HOURS:
            self.since, self.wrong_since = hour, None
        self.seen = hour
        if colour and (not self.colours or hour - self.colours[-1][0] >= 0.95):
            self.colours = [*self.colours, (hour, colour)][-COLOURS_KEPT:]
        self.is_never_dark |= is_on and hour - self.since >= NEVER_DARK_HOURS and self.flipped is None
        self._judge(hour)

    def expect_a_change(self, flipped: float | None = None) -> None:
        self.ons, self.offs, self.is_never_dark, self.since = [], [], False, self.seen
        self.flipped, self.wrong_since, self.fault = flipped, None, None

    def _switch(self, is_on: bool, hour: float) -> None:
        if self.is_on is not None and hour - self.seen <= LONGEST_GAP_HOURS:
            switches = self.ons if is_on else self.offs
            switches[:] = [*switches, (self.seen, hour)][-SWITCHES_KEPT:]
        # After one whole night, a lamp that was always on has to earn that again.
        self.is_never_dark &= self.fault is None
        self.is_on, self.since, self.wrong_since, self.fault = is_on, hour, None, None

    def _judge(self, hour: float) -> None:
        on, off = _usual(self.ons), _usual(self.offs)
        if on and off:
            self.flipped = None
            start, end = (off, on) if self.is_on else (on, off)
            into, length = (hour - start[1]) % DAY, (end[0] - start[1]) % DAY
            # Where the two switches overlap, there is no hour at which the lamp's state is certain.
            is_wrong = into < length <= (end[1] - start[0]) % DAY
            is_clear = SUMMER_TIME_HOURS < into < length - SUMMER_TIME_HOURS
        elif self.flipped is not None:
            is_too_long = hour - max(self.since, self.flipped) > FLOWERING_DAY_HOURS - WRONG_FOR_HOURS
            is_wrong = is_clear = is_too_long or self._was_cut_short(hour)
        else:
            is_wrong = is_clear = self.is_never_dark and not self.is_on
        if not is_wrong:
            self.wrong_since = None
        elif self.wrong_since is None:
            self.wrong_since = hour
        elif is_clear and hour - self.wrong_since >= WRONG_FOR_HOURS and self._is_steady():
            self.fault = "lamp_on" if self.is_on else "lamp_off"

    def _was_cut_short(self, hour: float) -> bool:
        """Whether the lamp is off, though the day that it began since the flip should have hours still to run."""
        if self.is_on or not (self.ons and self.offs):
            return False
        began, ended = self.ons[-1][0], self.offs[-1][1]
        return ended - began > VISIT_HOURS and hour - began < SHORTEST_FLOWERING_DAY_HOURS

    def _is_steady(self) -> bool:
        """A lamp gives the same light all day. Dawn can be as punctual as a timer, but daylight keeps changing."""
        if len(self.colours) < FEWEST_COLOURS:
            return False
        colours = [colour for _, colour in self.colours]
        usual = [median(channel) for channel in zip(*colours, strict=True)]
        alike = sum(
            all(abs(one - middle) <= STEADY_WITHIN * middle + 1 for one, middle in zip(colour, usual, strict=True))
            for colour in colours
        )
        return alike >= STEADY_SHARE * len(colours)


def _usual(switches: list[Span]) -> Span | None:
    """The span of the day in which the lamp switches, or None if the latest switches do not agree on one."""
    for group in combinations(reversed(switches), SWITCHES_AGREEING):
        days = [round((group[0][1] - end) / DAY) for _, end in group]
        earliest = max(start + DAY * back for (start, _), back in zip(group, days, strict=True))
        latest = min(end + DAY * back for (_, end), back in zip(group, days, strict=True))
        if len(set(days)) == len(group) and earliest <= latest + TIMER_HOURS:
            return min(earliest, latest), max(earliest, latest)
    return None
