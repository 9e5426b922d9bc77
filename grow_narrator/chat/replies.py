"""Choosing the reply in a chat about photos and cameras. Every chat interface comes here."""

import threading
import time
from collections.abc import Sequence
from dataclasses import replace

from grow_narrator.chat.evidence import Evidence, EvidenceFinder, more_to_tell
from grow_narrator.chat.photos import ChatPhotos
from grow_narrator.chat.screening.screener import SCREENED_REPLIES, TURNS_REMEMBERED, Screener, refuse_long_question
from grow_narrator.chat.state import ChatState, Turn, count_unanswered
from grow_narrator.chat.subjects import CameraNames
from grow_narrator.chat.understanding import Understanding, follow_up
from grow_narrator.host.errors import UngroundedError
from grow_narrator.narrator.checking.checker import MAX_QUESTION_CHARACTERS
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.narration import OnText
from grow_narrator.narrator.questions import FIXED_ANSWERS, Question
from grow_narrator.narrator.writer import COULD_NOT_WRITE, Writer
from grow_narrator.tent.status import trend_of
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import Verdict

CAMERAS_IN_FULL = 4
"""The most cameras that one reply narrates. The rest are summed up in a sentence."""
FOLLOW_UPS_TRACED = 8
"""How many messages are searched for the question that a run of follow-ups, such as "why?", refers to."""
NOTHING_TO_GO_ON = "I have no photo or camera to go on yet. Send a close-up of one leaf, or add a camera."
NO_ALL_CLEAR = "Your other photos were not flagged, but they cannot clear the plant by themselves."

SUGGESTED_QUESTIONS = (
    "What should I do?",
    "Is it getting better?",
    "How sure are you?",
    "Is it urgent?",
    "How are things?",
)
QUESTIONS_THAT_NEED_A_CAMERA = ("Is it getting better?", "How are things?")
_ANSWERED_BY_THE_NARRATION = ("status", "greeting", "unsure", "off_topic", "explain", "action", "device")


class Chat:
    def __init__(
        self, history: History, photos: ChatPhotos, writer: Writer, screener: Screener, understand: Understanding
    ) -> None:
        self._history = history
        self._photos = photos
        self._writer = writer
        self._screener = screener
        self._understand = understand

    def emergency_reply(self, turns: Sequence[Turn]) -> str | None:
        """The fixed reply to an emergency, or None. It needs no history or language model, so it need not queue."""
        screened = self._screener([turn.text for turn in turns], count_unanswered(turns))
        return SCREENED_REPLIES[screened] if screened and screened != "other_language" else None

    def reply(
        self,
        turns: Sequence[Turn],
        on_text: OnText,
        abandoned: threading.Event | None = None,
        *,
        camera_id: int | str | None = None,
        reading_id: int | None = None,
    ) -> None:
        """Send the reply to `on_text` in pieces, each of which has passed the checker.

        A given camera or reading is the subject until the grower clearly chooses another.
        """
        if emergency := self.emergency_reply(turns):
            on_text(emergency)
            return
        history = self._history
        given = None if camera_id is None or reading_id is not None else history.cameras.get(camera_id)
        names = CameraNames(history.cameras.all(), history.catalogue)
        state = ChatState.after(turns, names, given, reading_id is not None)
        # The language is judged without the cameras' names, which may be in any language.
        is_foreign = any(map(self._screener.is_another_language, state.unanswered_words[-TURNS_REMEMBERED:]))
        refuse_long_question(turns[-1].text, "other_language" if is_foreign else None)
        if is_foreign:
            on_text(SCREENED_REPLIES["other_language"])
            if not state.unanswered_photo_turns:
                return
        finder = EvidenceFinder(history, self._photos, state)
        evidence = finder.on_the_subject(turns[-1], given, reading_id)
        if is_foreign:
            # The words that were not understood may report a sign, so only bad news is passed on.
            for one in [one for one in evidence if not one.is_quiet]:
                on_text(f"\n\n{one.label}{self._text(one.verdict, None, abandoned)}")
        elif not evidence:
            on_text(NOTHING_TO_GO_ON)
        elif self._tell(evidence, state, on_text, abandoned) and (elsewhere := finder.trouble_elsewhere(evidence)):
            on_text("\n\n" + " ".join(elsewhere))

    def _tell(
        self,
        evidence: list[Evidence],
        state: ChatState,
        on_text: OnText,
        abandoned: threading.Event | None,
    ) -> bool:
        """Answer for each piece of evidence. Returns False if the answer was general, and about no plant."""
        rest = [one.status for one in evidence if one.status][CAMERAS_IN_FULL:]
        # Photos sent together may be of one plant, so a healthy one is left out if anything else shows trouble.
        outweighed = [one for one in evidence if one.is_quiet and not one.status and not evidence[0].is_quiet]
        in_full = [one for one in evidence if one.status not in rest and one not in outweighed]
        answers = [(one, self._question(one, state)) for one in in_full]
        particular = [(one, question) for one, question in answers if one.is_new_photo or not _is_general(question)]
        if not particular:
            self._say(*answers[0], on_text, abandoned)
            return False
        for place, (one, question) in enumerate(particular):
            if heading := ("\n\n" if place else "") + one.label:
                on_text(heading)
            self._say(one, question, on_text, abandoned)
            if one.status and one.status.notice:
                on_text(f" {one.status.notice}")
        if outweighed:
            on_text(f"\n\n{NO_ALL_CLEAR}")
        if troubled := [status for status in rest if not status.is_quiet]:
            on_text(f"\n\n{more_to_tell(troubled)}")
        elif rest and not self._understand.has_concern(rest[0].verdict, state.said_about(None)):
            on_text("\n\nThe remaining cameras have no change to report.")
        return True

    def _say(
        self,
        evidence: Evidence,
        question: Question | None,
        on_text: OnText,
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
        on_text: OnText = lambda _: None,
    ) -> str:
        """The verdict in words. If it cannot be worded, a fixed notice is used, so the other verdicts are told."""
        pieces: list[str] = []

        def show(piece: str) -> None:
            pieces.append(piece)
            on_text(piece)

        try:
            self._writer.write(verdict, question, on_text=show, abandoned=abandoned)
        except UngroundedError:
            show(f" {COULD_NOT_WRITE}" if pieces else COULD_NOT_WRITE)
        return "".join(pieces)

    def _question(self, evidence: Evidence, state: ChatState) -> Question | None:
        verdict, status = evidence.verdict, evidence.status
        said = state.said_about(status.id if status else None)
        if not state.unanswered_words:
            has_concern = self._understand.has_concern(verdict, said)
            return Question("", "status", follows_a_concern=True) if has_concern else None
        question = self._understood(verdict, [text for text, _ in state.said[-FOLLOW_UPS_TRACED:]], said[:-1])
        if status and question.intent == "history":
            question = replace(question, trend=trend_of(self._history, status, time.time()))
        return question

    def _understood(self, verdict: Verdict, asked: list[str], earlier: list[str]) -> Question:
        previous = None
        if follow_up(asked[-1]):  # "Why?" after a bare photo is about its narration.
            previous = self._understood(verdict, asked[:-1], earlier) if len(asked) > 1 else Question("", "status")
        return self._understand(verdict, asked[-1][:MAX_QUESTION_CHARACTERS], previous, earlier)


def _is_general(question: Question | None) -> bool:
    """True when the answer is the same whatever the verdict."""
    return bool(
        question and question.intent in FIXED_ANSWERS - {"dose"} and not question.about and not question.is_firm_no
    )
