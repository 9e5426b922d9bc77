"""The one chat core: which verdicts a message is about, and the reply. It is given the grower's own turns only."""

import hashlib
import re
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from grow_narrator.narrator.grounding.checker import MAX_QUESTION_CHARACTERS, refuse_if_too_long
from grow_narrator.narrator.grounding.wording import split_sentences
from grow_narrator.narrator.language.questions import FIXED_ANSWERS, Question, follow_up
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.narrator.tent.cameras import Camera, as_spelt
from grow_narrator.narrator.tent.records import CameraStatus
from grow_narrator.narrator.tent.standing import status_of, trend_of
from grow_narrator.verdicts.host.errors import InputError
from grow_narrator.verdicts.verdict import Verdict

MAX_PHOTOS = 4
CAMERAS_IN_FULL = 4
REMEMBERED_PHOTOS = 256
NOTHING_TO_GO_ON = "I have no photo or camera to go on yet. Send a close-up of one leaf, or add a camera."

_ALL_CAMERAS = re.compile(r"\b(?:all|every|each|any)(?: of)?(?: my| the)? (?:cameras?|tents?)\b|\bthe cameras\b", re.I)
_ANSWERED_BY_THE_NARRATION = ("status", "greeting", "unsure", "off_topic", "explain", "action", "device")


@dataclass(frozen=True)
class Turn:
    text: str
    photos: Sequence[Callable[[], bytes]] = ()
    """Clients send every earlier photo again on each turn, so each is unpacked only if it is needed."""


class Chat:
    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self._history = narrator.tent.history
        self._verdicts: OrderedDict[tuple[object, ...], Verdict] = OrderedDict()

    def reply(
        self,
        turns: Sequence[Turn],
        on_text: Callable[[str], None],
        abandoned: threading.Event | None = None,
        *,
        camera_id: int | None = None,
        reading_id: int | None = None,
    ) -> None:
        """Each piece has passed the checker. A camera or reading is the subject, unless a turn brings its own."""
        refuse_if_too_long("question", turns[-1].text, MAX_QUESTION_CHARACTERS)
        cameras = self._history.cameras.all()
        names = _name_pattern(cameras)
        # A camera's name is no part of the question, even when it is called "Thrips".
        asked = [names.sub("my plant", as_spelt(turn.text[:MAX_QUESTION_CHARACTERS])) for turn in turns[-8:]]
        word = partial(self._narrator.word, on_text=on_text, abandoned=abandoned)
        for index in reversed(range(len(turns))):
            text = as_spelt(turns[index].text[:MAX_QUESTION_CHARACTERS])
            if turns[index].photos:
                verdict = self._examine(turns[index])
                question = self._question(verdict, asked[index - len(turns) :])
                if index < len(turns) - 1:
                    word(verdict, question)
                else:
                    self._narrate_then_answer(verdict, question, on_text, abandoned)
                return
            named = {name.casefold() for name in names.findall(text)}
            if named or _ALL_CAMERAS.search(text):
                cameras = [camera for camera in cameras if not named or camera.name.casefold() in named]
                break
        else:
            if reading_id is not None:
                verdict = self._history.reading(reading_id).verdict
                word(verdict, self._question(verdict, asked))
                return
            cameras = cameras if camera_id is None else [self._history.cameras.get(camera_id)]
        statuses = sorted(
            (status_of(self._history, one, time.time()) for one in cameras), key=lambda one: one.attention
        )
        self._about_cameras(statuses, asked, on_text, abandoned, labelled=[camera_id] != [one.id for one in cameras])

    def _about_cameras(
        self,
        statuses: list[CameraStatus],
        asked: list[str],
        on_text: Callable[[str], None],
        abandoned: threading.Event | None,
        labelled: bool,
    ) -> None:
        if not statuses:
            on_text(NOTHING_TO_GO_ON)
        for place, status in enumerate(statuses[:CAMERAS_IN_FULL]):
            question = self._question(status.verdict, asked)
            if question and question.intent == "history":
                question = replace(question, trend=trend_of(self._history, status, time.time()))
            is_general = question and question.intent in FIXED_ANSWERS - {"dose"} and not question.about
            if labelled and not is_general:
                # Chat clients render Markdown and HTML, and a name must stay text.
                name = " ".join(re.sub(r"[][<>*_`\\\"~|$]|://", " ", status.name).split())
                on_text("\n\n" * bool(place) + f'Camera "{name}": ')
            self._narrator.word(status.verdict, question, on_text=on_text, abandoned=abandoned)
            if is_general:
                return
        if rest := statuses[CAMERAS_IN_FULL:]:
            all_quiet = all(status.attention == 3 for status in rest)
            others = "no change" if all_quiet else "more to tell, so ask about each by name"
            on_text(f"\n\nThe remaining cameras have {others}{' to report' * all_quiet}.")

    def _narrate_then_answer(
        self,
        verdict: Verdict,
        question: Question | None,
        on_text: Callable[[str], None],
        abandoned: threading.Event | None,
    ) -> None:
        said = split_sentences(self._narrator.word(verdict, on_text=on_text, abandoned=abandoned).text)
        if question and (question.about or question.intent not in _ANSWERED_BY_THE_NARRATION):
            answer = split_sentences(self._narrator.word(verdict, question, abandoned=abandoned).text)
            on_text("\n\n" + " ".join(sentence for sentence in answer if sentence not in said))

    def _question(self, verdict: Verdict, asked: list[str]) -> Question | None:
        if not asked[-1].strip():
            return None
        previous = self._question(verdict, asked[:-1]) if len(asked) > 1 and follow_up(asked[-1]) else None
        if not previous and follow_up(asked[-1]):  # "Why?" after a bare photo is about its narration.
            previous = Question("", "status")
        return self._narrator.understand(verdict, asked[-1][:MAX_QUESTION_CHARACTERS], previous)

    def _examine(self, turn: Turn) -> Verdict:
        if len(turn.photos) > MAX_PHOTOS:
            raise InputError(f"A message has {len(turn.photos)} photos, and the limit is {MAX_PHOTOS}", "Send fewer.")
        photos, catalogue = [unpack() for unpack in turn.photos], self._narrator.catalogue
        owned = map(catalogue.crop_id, re.findall(r"\b(?:my|our) (\w+)", turn.text[:MAX_QUESTION_CHARACTERS].lower()))
        crops = set(owned) & catalogue.crops.keys()
        crop = crops.pop() if len(crops) == 1 else None
        key = (crop, *(hashlib.blake2b(photo).digest() for photo in photos))
        if key not in self._verdicts:
            self._verdicts[key] = self._narrator.examine(*photos, crop=crop).verdict
            if len(self._verdicts) > REMEMBERED_PHOTOS:
                self._verdicts.popitem(last=False)
        return self._verdicts[key]


def _name_pattern(cameras: Sequence[Camera]) -> re.Pattern[str]:
    names = sorted((re.escape(camera.name) for camera in cameras), key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(names) or '(?!)'})(?!\w)", re.IGNORECASE)
