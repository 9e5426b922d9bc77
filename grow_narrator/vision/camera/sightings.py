"""The frames that a health gate remembers, and choosing among them."""

from collections.abc import Sequence

from pydantic import BaseModel

from grow_narrator.vision.camera.trends import DAY

SPACING_HOURS = 0.6
LIKE_HOURS, FEWEST_LIKE, MOST_LIKE = 1.5, 5, 9


class Sighting(BaseModel):
    """A readable frame, whose look is stored under `id`."""

    id: int
    hour: float
    """The time in hours on the camera's own clock, which never runs backwards."""
    lights_on: float | None
    size: tuple[int, int]
    situation: str = ""
    """A label for the state that the frame was taken in. `confirm` uses only the latest run with the same label."""


def last_day_of(sightings: Sequence[Sighting]) -> Sequence[Sighting]:
    """A seedling may double in three days, so frames from all three would give it no one size."""
    count = sum(one.hour > sightings[-1].hour - DAY for one in sightings)
    return sightings[-max(count, FEWEST_LIKE) :]


def spread_over(sightings: Sequence[Sighting], most: int) -> list[int]:
    return [one.id for one in sightings[:: 1 + len(sightings) // most]]


def like_hours(sighting: Sighting, references: Sequence[Sighting]) -> list[Sighting]:
    """The references nearest in hours since lights-on, since leaves rise and fall each day."""
    first_known = next((one.lights_on for one in (*references, sighting) if one.lights_on is not None), 0)

    def phase(one: Sighting) -> float:
        return one.hour - (first_known if one.lights_on is None else one.lights_on)

    def apart(one: Sighting) -> float:
        return abs((phase(one) - phase(sighting) + DAY / 2) % DAY - DAY / 2)

    nearest = sorted(references, key=apart)[:MOST_LIKE]
    return [one for rank, one in enumerate(nearest) if rank < FEWEST_LIKE or apart(one) <= LIKE_HOURS]


def keep(frames: list[Sighting], sighting: Sighting) -> None:
    """Append the sighting, first dropping the previous newest frame if it is too close to the one before it."""
    crowded = len(frames) > 1 and frames[-1].hour - frames[-2].hour < SPACING_HOURS
    if crowded and frames[-1].situation == frames[-2].situation:
        frames.pop()
    frames.append(sighting)
