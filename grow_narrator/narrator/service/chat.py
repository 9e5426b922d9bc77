"""The one chat core: the reply to the grower's own turns. An all-clear covers everything that they have given."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from grow_narrator.narrator.grounding.checker import MAX_QUESTION_CHARACTERS
from grow_narrator.narrator.grounding.wording import split_sentences
from grow_narrator.narrator.language.fixed_replies import SCREENED_REPLIES, UNWORDED, Screened
from grow_narrator.narrator.language.questions import FIXED_ANSWERS, Question, follow_up
from grow_narrator.narrator.language.screening.screen import refuse_long_question
from grow_narrator.narrator.service.chat_photos import ChatPhotos
from grow_narrator.narrator.service.chat_state import ChatState, Turn, count_unanswered
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.narrator.service.subjects import CameraNames
from grow_narrator.narrator.tent.cameras import Camera
from grow_narrator.narrator.tent.records import CameraStatus
from grow_narrator.narrator.tent.standing import status_of, trend_of
from grow_narrator.prompts.lists import listing
from grow_narrator.verdicts.host.errors import InputError, UngroundedError
from grow_narrator.verdicts.verdict import Verdict

CAMERAS_IN_FULL = 4
MAX_UNANSWERED_PHOTO_MESSAGES = 8
FOLLOW_UPS_TRACED = 8
NOTHING_TO_GO_ON = "I have no photo or camera to go on yet. Send a close-up of one leaf, or add a camera."
NO_ALL_CLEAR = "The rest of what you sent was not flagged, but that does not outweigh this."

_ANSWERED_BY_THE_NARRATION = ("status", "greeting", "unsure", "off_topic", "explain", "action", "device")


@dataclass(frozen=True)
class _Evidence:
    """One verdict that a reply draws on."""

    verdict: Verdict
    label: str = ""
    status: CameraStatus | None = None
    is_new_photo: bool = False

    @property
    def is_quiet(self) -> bool:
        return self.status.is_quiet if self.status else self.verdict.status == "healthy"


class Chat:
    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self._photos = ChatPhotos(narrator)

    def screen(self, turns: Sequence[Turn]) -> Screened | None:
        """Needs neither the history nor the language model, so it may be called ahead of any queue."""
        return self._narrator.screen([turn.text for turn in turns], count_unanswered(turns))

    def reply(
        self,
        turns: Sequence[Turn],
        on_text: Callable[[str], None],
        abandoned: threading.Event | None = None,
        *,
        camera_id: int | str | None = None,
        reading_id: int | None = None,
    ) -> None:
        """Each piece has passed the checker. A camera or reading is the subject until another is clearly chosen."""
        screened = self.screen(turns)
        refuse_long_question(turns[-1].text, screened)
        if screened:
            on_text(SCREENED_REPLIES[screened])
            if screened == "emergency" or not turns[-1].photos:
                return
        history = self._narrator.tent.history
        cameras = history.cameras.all()
        given = None if camera_id is None or reading_id is not None else history.cameras.get(camera_id)
        state = ChatState.after(turns, CameraNames(cameras, self._narrator.catalogue), given, reading_id is not None)
        evidence = self._evidence(state, turns[-1], cameras, given, reading_id)
        if screened:
            # The words that were not understood may report a sign, so only bad news is passed on.
            for one in [one for one in evidence if not one.is_quiet]:
                on_text(f"\n\n{one.label}{self._text(one.verdict, None, abandoned)}")
        elif not evidence:
            on_text(NOTHING_TO_GO_ON)
        else:
            has_words = any(turn.text.strip() for turn in turns[-count_unanswered(turns) :])
            self._tell(evidence, state, [text for text, _ in state.said] if has_words else [], on_text, abandoned)

    def _evidence(
        self, state: ChatState, last: Turn, cameras: list[Camera], given: Camera | None, reading_id: int | None
    ) -> list[_Evidence]:
        """Worst first."""
        evidence = self._photo_evidence(state, last)
        if state.cameras:
            in_play = {one.id for one in state.cameras + state.in_passing}
            is_given = not evidence and given is not None and in_play == {given.id}
            evidence += self._camera_evidence(state.cameras, labelled=not is_given)
        elif not evidence and reading_id is not None:
            evidence = [_Evidence(self._narrator.tent.history.reading(reading_id).verdict)]
        elif not evidence:
            evidence = self._camera_evidence(cameras)
        if all(one.is_quiet for one in evidence):
            # A camera that was named in passing changes no subject, but an all-clear must not hide its trouble.
            told = {one.status.id for one in evidence if one.status}
            others = {camera.id: camera for camera in state.in_passing if camera.id not in told}
            if troubled := [one for one in self._camera_evidence(list(others.values())) if not one.is_quiet]:
                evidence = troubled + [replace(one, label=_label(one.status)) for one in evidence]
        return sorted(evidence, key=lambda one: (not one.verdict.is_flagged, one.is_quiet))

    def _photo_evidence(self, state: ChatState, last: Turn) -> list[_Evidence]:
        turns = state.unanswered_photo_turns or state.photo_turns
        if len(turns) > MAX_UNANSWERED_PHOTO_MESSAGES:
            raise InputError(
                f"{len(turns)} messages in a row have photos, and the limit is {MAX_UNANSWERED_PHOTO_MESSAGES}",
                "Start a new chat, and send fewer at a time.",
            )
        evidence, first = [], 1
        for turn in turns:
            try:
                verdict = self._photos.verdict(turn.photos, turn.text[:MAX_QUESTION_CHARACTERS])
            except InputError:
                if turn is last:
                    raise
                verdict = Verdict(status="unreadable")  # The client will send it again for ever, so it is no error.
            numbers = [str(first + place) for place in range(len(turn.photos))]
            first += len(numbers)
            label = f"{'Photos' if len(numbers) > 1 else 'Photo'} {listing(numbers, 'and')}: "
            is_alone = len(turns) == 1 and not state.cameras
            evidence.append(
                _Evidence(verdict, "" if is_alone else label, is_new_photo=bool(state.unanswered_photo_turns))
            )
        return evidence

    def _camera_evidence(self, cameras: list[Camera], *, labelled: bool = True) -> list[_Evidence]:
        statuses = [status_of(self._narrator.tent.history, camera, time.time()) for camera in cameras]
        statuses.sort(key=lambda status: status.attention)
        return [_Evidence(status.verdict, _label(status) if labelled else "", status) for status in statuses]

    def _tell(
        self,
        evidence: list[_Evidence],
        state: ChatState,
        asked: list[str],
        on_text: Callable[[str], None],
        abandoned: threading.Event | None,
    ) -> None:
        rest = [one.status for one in evidence if one.status][CAMERAS_IN_FULL:]
        # Photos that come together may be of one plant, so a good one says nothing beside a bad one.
        outweighed = [one for one in evidence if one.is_quiet and not one.status and not evidence[0].is_quiet]
        in_full = [one for one in evidence if one.status not in rest and one not in outweighed]
        answers = [(one, self._question(one, state, asked)) for one in in_full]
        particular = [(one, question) for one, question in answers if one.is_new_photo or not _is_general(question)]
        if not particular:
            self._say(*answers[0], on_text, abandoned)
            return
        for place, (one, question) in enumerate(particular):
            if heading := ("\n\n" if place else "") + one.label:
                on_text(heading)
            self._say(one, question, on_text, abandoned)
        if outweighed:
            on_text(f"\n\n{NO_ALL_CLEAR}")
        if troubled := [_plain_name(status) for status in rest if not status.is_quiet]:
            on_text(f"\n\nThere is more to tell about {listing(troubled, 'and')}, so ask about each by name.")
        elif rest and not state.has_raised(self._narrator.is_concern, None):
            on_text("\n\nThe remaining cameras have no change to report.")

    def _say(
        self,
        evidence: _Evidence,
        question: Question | None,
        on_text: Callable[[str], None],
        abandoned: threading.Event | None,
    ) -> None:
        """A new photo is narrated before any question about it is answered, unless that would reassure."""
        verdict = evidence.verdict
        if not evidence.is_new_photo or (verdict.reassures and question and question.about):
            self._text(verdict, question, abandoned, on_text)
            return
        withholds = verdict.reassures and question and question.follows_a_concern
        opening = Question("", "status", follows_a_concern=True) if withholds else None
        said = split_sentences(self._text(verdict, opening, abandoned, on_text))
        if question and (question.about or question.intent not in _ANSWERED_BY_THE_NARRATION):
            answer = split_sentences(self._text(verdict, question, abandoned))
            if news := [sentence for sentence in answer if sentence not in said]:
                on_text("\n\n" + " ".join(news))

    def _text(
        self,
        verdict: Verdict,
        question: Question | None,
        abandoned: threading.Event | None,
        on_text: Callable[[str], None] = lambda _: None,
    ) -> str:
        """A verdict that cannot be worded holds up no other."""
        pieces: list[str] = []

        def show(piece: str) -> None:
            pieces.append(piece)
            on_text(piece)

        try:
            self._narrator.word(verdict, question, on_text=show, abandoned=abandoned)
        except UngroundedError:
            show(f" {UNWORDED}" if pieces else UNWORDED)
        return "".join(pieces)

    def _question(self, evidence: _Evidence, state: ChatState, asked: list[str]) -> Question | None:
        verdict, status = evidence.verdict, evidence.status
        question = self._understood(verdict, asked[-FOLLOW_UPS_TRACED:]) if asked else None
        if verdict.reassures and state.has_raised(self._narrator.is_concern, status.id if status else None):
            question = replace(question or Question("", "status"), follows_a_concern=True)
        if status and question and question.intent == "history":
            question = replace(question, trend=trend_of(self._narrator.tent.history, status, time.time()))
        return question

    def _understood(self, verdict: Verdict, asked: list[str]) -> Question:
        previous = None
        if follow_up(asked[-1]):  # "Why?" after a bare photo is about its narration.
            previous = self._understood(verdict, asked[:-1]) if len(asked) > 1 else Question("", "status")
        return self._narrator.understand(verdict, asked[-1][:MAX_QUESTION_CHARACTERS], previous)


def _is_general(question: Question | None) -> bool:
    """True when the answer is the same whatever the verdict."""
    return bool(
        question and question.intent in FIXED_ANSWERS - {"dose"} and not question.about and not question.is_firm_no
    )


def _label(status: CameraStatus | None) -> str:
    return f"Camera {_plain_name(status)}: " if status else "Your photo: "


def _plain_name(status: CameraStatus) -> str:
    """Chat clients render Markdown and HTML, and a name must stay text."""
    return '"' + " ".join(re.sub(r"[][<>*_`\\\"~|$]|://", " ", status.name).split()) + '"'
