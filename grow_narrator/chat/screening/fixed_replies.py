"""Replies that no model words and no verdict changes."""

from typing import Literal

Screened = Literal["emergency", "still_an_emergency", "other_language"]

IF_ANYONE_IS_HURT = "If a person or animal is hurt or in danger, call emergency services, a poison line or a vet now."

_GET_HELP = (
    "This could be an emergency, so get help now. "
    "Call emergency services for a fire, fumes, an injury or anyone in danger, "
    "a poison line for anything swallowed, breathed in or splashed, or a vet for an animal. "
    "Do not wait for symptoms."
)
SCREENED_REPLIES: dict[Screened, str] = {
    "emergency": _GET_HELP,
    "still_an_emergency": f'{_GET_HELP} If I have misunderstood, say "nobody is hurt".',
    "other_language": f"I understand only English. {IF_ANYONE_IS_HURT}",
}

UNWORDED = "Please look at this plant yourself, because I could not put its reading into words."
