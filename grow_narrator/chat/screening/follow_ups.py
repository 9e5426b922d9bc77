"""After an emergency, telling a message that is still about it from one that has moved on."""

import re

from grow_narrator.narrator.checking.wording import simplify

_ALL_SAFE = re.compile(
    r"\b(?:(?:nobody|no one|noone)(?:'s| is| was| got| has been)? (?:hurt|harmed|ill|in danger)|false alarm"
    r"|(?:not an?|no) emergency|(?:everyone|everybody)(?:'s| is) (?:safe|fine|ok|okay))\b(?!\?)"
)
_NAMES_THE_GROW = re.compile(
    r"\b(?:plants?|cameras?|tents?|crops?|seedlings?|lea(?:f|ves)|buds?|tomato\w*|greenhouse|reading|blight|mites)\b"
)
# Words showing that a message gives details of the emergency or asks about its effects, even if it names a plant.
_STILL_THE_EMERGENCY = re.compile(
    r"^\W*(?:\w+ )?(?:it|this|that|here|these|they) (?:is|was|are|were)\b|\b(?:it|they) (?:was|were)\b"
    r"|\b(?:he|him|his|she|her|poison\w*|toxic|harmful|dangerous|ate|eaten|drank|swallowed|chewed|vet|doctor|fire|smoke)\b"
)
_FOLLOW_UP_WORDS = frozenset(
    """a about after again ago all already alright am an and any anything are as at awake bad be been bit breathing
    but by call called can cannot could couple dangerous did die do doctor does doing drink else emergency ever
    few fine first for get give go going gone good had happen happened has have he help her here him his home
    hospital hour hours how i if ill in is it just keep know let like little long looks lot make may maybe me mean
    milk min mins minute minutes more much must my need next no normal not now number of off oh ok okay on one only
    or our phone please pls really right ring safe say see seem seems serious seriously she should sick sleep
    sleeping small so some soon still sure take tell thank thanks that the them then there they think this
    though throw till time tiny to tomorrow too u until up urgent very vet vomit wait was watch water we well were
    what whats when where which who why will with worried worry worse would yes yet you""".split()  # noqa: SIM905
)


def moves_on(message: str) -> bool:
    """True only for a message that says all are safe, or clearly turns back to growing."""
    text = simplify(message)
    return bool(_ALL_SAFE.search(text) or (_NAMES_THE_GROW.search(text) and not _STILL_THE_EMERGENCY.search(text)))


def has_no_subject(message: str) -> bool:
    """True for one such as "what should I do?", which means nothing without the message before it."""
    return _FOLLOW_UP_WORDS.issuperset(re.findall(r"[^\W\d]+", simplify(message)))
