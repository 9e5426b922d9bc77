"""Which cameras a message chooses. A camera may be called "A" or "Greenhouse", so its name alone chooses nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.narrator.checking.wording import fold
from grow_narrator.tent.cameras import Camera, normalised_name

_REACH = 80
"""How many characters before a name are read."""
_THE = r"(?:(?:the|my|our) )?(?:(?:camera|cam|tent) )?[\"“']?"
_OPENING = r"(?:^|[.!?,;:] |\b(?:and|but|so|now|ok|okay|hi|hey|also|then|please|can you|could you|let's) )"
_THINGS = r"(?:things|everything|it|they|(?:the|my) \w+)(?: (?:going|doing|looking))?"
# What comes before the name, in a question that can only be about that camera.
_ASKS_AFTER = re.compile(
    rf"(?:\bhow(?:'s|s| is| are| was| were| does| do| did| has| about)(?: {_THINGS} (?:in|on|at))?"
    r"|\b(?:what about|tell me about|show me|(?:status|state|update|news|report) (?:of|on|for|from))"
    r"|\b(?:is|has) it (?:getting |got |any )?(?:better|worse|improv\w+|changed) in"
    rf"|{_OPENING}(?:is|are|was|do|does|has|did|what does|what did|why is"
    r"|check|check on|look at|show|compare|(?:switch|change|go|back|go back) to)"
    rf") {_THE}$",
    re.IGNORECASE,
)
# These also ask about the camera, unless the message refers back to the subject: "will it cause problems in the shed?"
_MAY_ASK_AFTER = re.compile(
    r"\b(?:(?:wrong|up|new|happening|going on|problems?|issues?|changes?|ok|okay|fine|well) (?:with|in|on|at)"
    rf"|(?:do|worry) about|happened to) {_THE}$",
    re.IGNORECASE,
)
_STANDS_FIRST = re.compile(rf"(?:^|[.!?] )(?:(?:and|now|ok|okay|so|just),? )*(?:(?:in|on|for) )?{_THE}$", re.IGNORECASE)
_AFTER_A_NAME = r"(?:'s)?[\"”']?(?: (?:camera|cam|tent|plants?|one))?(?: (?:please|now|then|too|instead|status))*\s*"
_STANDS_ALONE = re.compile(rf"{_AFTER_A_NAME}(?:$|[.!?,;:)])", re.IGNORECASE)
_IS_THE_TOPIC = re.compile(
    rf"{_AFTER_A_NAME}(?:$|[.!?,;:)]|(?:and|or|with|doing|going|getting|looks?|looking|seems?|have|has|got|been|needs?|show\w*|sees?"
    r"|ok|okay|alright|all right|fine|well|good|healthy|sick|better|worse|improv\w+|chang\w+|flagged|still"
    r"|today|tonight|this|since|yesterday)\b)",
    re.IGNORECASE,
)
_IS_A_DESTINATION = re.compile(
    rf"\b(?:to|into|onto|out of|from|near|beside|by|than|as|like|outside|towards?|reach|infect|affect) {_THE}$", re.I
)
_JOINED = re.compile(rf"[\"”']?,? (?:(?:and|or|with|vs) )?{_THE}", re.IGNORECASE)
_WORDS_BEFORE = re.compile(rf"(?<!\w){_THE}$", re.IGNORECASE)
_WORDS_AFTER = re.compile(r"^[\"”]?(?: (?:camera|cam|tent)\b)?", re.IGNORECASE)
_CALLED_A_CAMERA = re.compile(r"\b(?:camera|cam|tent) $", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:it|its|this|these|them|they|she|her|photo|picture)\b", re.IGNORECASE)
_ALL_CAMERAS = (
    r"(?:all|every|each|any)(?: of)?(?: my| the)?(?: other)? (?:cameras?|tents?)"
    r"|(?:the|my) (?:other )?(?:cameras|tents)|the other (?:camera|tent)"
)
_AS_A_PLACE_FOR_IT = re.compile(
    r"\b(?:for|move|put|keep|take|bring) (?:it|her|them|this)\b|(?<!is )(?<!are )\bthere\b", re.I
)
_EVERY_PLANT = re.compile(
    r"\b(?:everything|anywhere|alerts|the others|(?:all|any|both|other)(?: of)?(?: my| the)? (?:plants|tents))\b", re.I
)
_ONLY_CHOOSES = re.compile(
    r"(?:(?:and|now|ok|so|please),? )*(?:(?:switch|change|go|back|go back) to|show|show me|check|check on|look at"
    r"|what about|how about)? ?my plants?(?: status)?(?: please| now| then)?\W*",
    re.IGNORECASE,
)
_EVERYDAY_WORDS = frozenset(
    """a all an and are bud buds crop everything flower fruit good her here i is it leaf leaves me my new no now ok
    okay on one other our photo plant plants pot problem seedling seedlings she the there they things this today up
    water we what yes you""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Choice:
    text: str
    """The message with cameras' names replaced by "my plant", so that a camera called "Thrips" is not a pest."""
    chosen: list[Camera]
    in_passing: list[Camera]
    """Cameras that were named, but not clearly asked about."""


class CameraNames:
    def __init__(self, cameras: Sequence[Camera], catalogue: Catalogue) -> None:
        self._cameras = list(cameras)
        self._catalogue = catalogue
        self._named = [(camera, re.compile(_spellings(camera.name), re.IGNORECASE)) for camera in cameras]
        names = [_spellings(name) for name in sorted((camera.name for camera in cameras), key=len, reverse=True)]
        # "Tent 3" does not name a camera called "Tent".
        self._pattern = re.compile(rf"(?<![\w'])(?:{'|'.join([*names, _ALL_CAMERAS])})(?!\w| #?\d+\W*$)", re.IGNORECASE)

    def read(self, message: str, *, has_subject: bool) -> Choice:
        """`has_subject` says that the grower has already chosen a photo or camera, which "it" may mean."""
        text, hidden, end = normalised_name(fold(message)), "", 0
        position, points_back = 0, has_subject and bool(_POINTS_BACK.search(text))
        chosen: list[Camera] = []
        in_passing: list[Camera] = []
        while match := self._pattern.search(text, position):
            position = match.end()
            camera = self._camera_called(match[0])
            before, after = text[max(match.start() - _REACH, 0) : match.start()], text[match.end() :]
            is_marked = camera is None or _is_marked_as_a_name(camera, before, match, after)
            if camera and not is_marked and self._is_everyday(camera.name):
                if _is_asked_after(before, after, points_back=points_back):
                    in_passing.append(camera)
                continue
            joins_a_chosen_one = bool(chosen and _JOINED.fullmatch(text, end, match.start()))
            is_asked_after = _is_asked_after(before, after, points_back=points_back)
            # "Tent 2" means the camera anywhere in a message, whereas "B" or "all my tents" may not be the topic.
            if camera:
                is_unmistakable = is_marked and (len(camera.name) > 1 or bool(_CALLED_A_CAMERA.search(before)))
            else:
                is_unmistakable = not has_subject
            is_an_aside = points_back or _IS_A_DESTINATION.search(before)
            is_chosen = is_asked_after or joins_a_chosen_one or (is_unmistakable and not is_an_aside)
            (chosen if is_chosen else in_passing).extend([camera] if camera else self._cameras)
            if is_asked_after or (camera and (is_chosen or is_marked)):
                hidden += _WORDS_BEFORE.sub("", text[end : match.start()]) + ("my plant" if camera else "my plants")
                position = end = len(text) - len(_WORDS_AFTER.sub("", after))
        if _EVERY_PLANT.search(text):
            in_passing += self._cameras
        question = hidden + text[end:]
        is_bare = chosen and _ONLY_CHOOSES.fullmatch(question)
        return Choice("How is my plant?" if is_bare else question, _once_each(chosen), _once_each(in_passing))

    def _camera_called(self, typed: str) -> Camera | None:
        """The camera that `typed` names. If several match, as "Tent 1" and "Tent-1" do, the exact spelling wins."""
        matches = [camera for camera, spellings in self._named if spellings.fullmatch(typed)]
        return min(matches, key=lambda camera: fold(camera.name).casefold() != typed.casefold(), default=None)

    def _is_everyday(self, name: str) -> bool:
        """True for a name such as "A" or "Tomato plant", which a grower may say of any plant."""
        crops = self._catalogue.crops
        return all(
            word in _EVERYDAY_WORDS or self._catalogue.crop_id(word) in crops for word in name.casefold().split()
        )


def _spellings(name: str) -> str:
    """A pattern that finds "Tent #3" as "tent3" and "tent 3" too."""
    name = fold(name) or name
    parts = re.findall(r"[^\W\d_]+|\d+", name)
    loosely = r"[ _#-]{0,2}".join(map(re.escape, parts))
    return f"{re.escape(name)}|{loosely}" if len(parts) > 1 else re.escape(name)


def _is_asked_after(before: str, after: str, *, points_back: bool) -> bool:
    if points_back and _AS_A_PLACE_FOR_IT.search(after):
        return False
    if _STANDS_FIRST.search(before) and _STANDS_ALONE.match(after):
        return True
    is_framed = _ASKS_AFTER.search(before) or (not points_back and _MAY_ASK_AFTER.search(before))
    return bool(is_framed and _IS_THE_TOPIC.match(after))


def _is_marked_as_a_name(camera: Camera, before: str, match: re.Match[str], after: str) -> bool:
    """Whether a number, a capital, quotation marks or a word such as "camera" shows that the match is a name."""
    text, typed = match.string, match[0]
    has_capital = typed == fold(camera.name) != typed.lower() and typed != "I" and not text.isupper()
    return bool(
        (re.search(r"\d", typed) and re.search(r"[^\W\d]", typed))
        or (has_capital and (re.search(r"[^.!?] $", before) or _STANDS_ALONE.match(after)))
        or (before.endswith(('"', "“")) and after.startswith(('"', "”")))
        or (_CALLED_A_CAMERA.search(before) and _IS_THE_TOPIC.match(after))
        or (len(typed) > 2 and re.match(r" (?:camera|cam|tent)\b", after, re.IGNORECASE))
    )


def _once_each(cameras: list[Camera]) -> list[Camera]:
    return list({camera.id: camera for camera in cameras}.values())
