"""The verdicts that a chat's reply draws on, chosen so that an all-clear never hides trouble elsewhere."""

import re
import time
from dataclasses import dataclass, replace

from grow_narrator.chat.photos import ChatPhotos
from grow_narrator.chat.state import ChatState, Turn
from grow_narrator.host.errors import InputError
from grow_narrator.narrator.checking.checker import MAX_QUESTION_CHARACTERS
from grow_narrator.prompts.templates import listing
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.records import CameraStatus
from grow_narrator.tent.status import status_of
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.verdict import Verdict

MAX_UNANSWERED_PHOTO_MESSAGES = 8
EARLIER_PHOTO_MESSAGES = 4
"""How many earlier messages with photos are checked for a flagged one after an all-clear."""


@dataclass(frozen=True)
class Evidence:
    """One verdict for the reply to tell, with the label that introduces it and, for a camera, its status."""

    verdict: Verdict
    label: str = ""
    status: CameraStatus | None = None
    is_new_photo: bool = False

    @property
    def is_quiet(self) -> bool:
        return self.status.is_quiet if self.status else self.verdict.status == "healthy"


class EvidenceFinder:
    def __init__(self, history: History, photos: ChatPhotos, state: ChatState) -> None:
        self._history = history
        self._photos = photos
        self._state = state

    def on_the_subject(self, last: Turn, given: Camera | None, reading_id: int | None) -> list[Evidence]:
        """The verdicts on what the chat is about, worst first. `given` and `reading_id` are the client's own choice."""
        state, evidence = self._state, self._of_photos(last)
        if state.cameras:
            in_play = {one.id for one in state.cameras + state.in_passing}
            is_given = not evidence and given is not None and in_play == {given.id}
            evidence += self._of_cameras(state.cameras, labelled=not is_given)
        elif not evidence and reading_id is not None:
            evidence = [Evidence(self._history.readings.get(reading_id).verdict)]
        elif not evidence:
            evidence = self._of_cameras(self._history.cameras.all())
        # A camera named in passing is not the subject, but its trouble is told if the reply would be an all-clear.
        if all(one.is_quiet for one in evidence) and (troubled := self._troubled(state.in_passing, evidence)):
            evidence = troubled + [replace(one, label=_label(one.status)) for one in evidence]
        return sorted(evidence, key=lambda one: (not one.verdict.is_flagged, one.is_quiet))

    def trouble_elsewhere(self, told: list[Evidence]) -> list[str]:
        """Sentences to follow an all-clear, in case the grower meant more than its subject."""
        state = self._state
        if state.has_just_chosen or not all(one.is_quiet for one in told):
            return []
        watched = [camera for camera in self._history.cameras.all() if camera.settings.kind != "archive"]
        statuses = [one.status for one in self._troubled(watched, told) if one.status and one.status.needs_a_look]
        sentences = [more_to_tell(statuses)] if statuses else []
        earlier = [turn for turn in state.all_photo_turns if turn not in state.photo_turns][-EARLIER_PHOTO_MESSAGES:]
        if any(self._verdict_on(turn, is_last=False).is_flagged for turn in earlier):
            sentences.append("A photo that you sent before was flagged, and this does not clear that one.")
        return sentences

    def _troubled(self, cameras: list[Camera], told: list[Evidence]) -> list[Evidence]:
        known = {one.status.id for one in told if one.status}
        others = {camera.id: camera for camera in cameras if camera.id not in known}
        return [one for one in self._of_cameras(list(others.values())) if not one.is_quiet]

    def _of_photos(self, last: Turn) -> list[Evidence]:
        state = self._state
        turns = state.unanswered_photo_turns or state.photo_turns
        if len(turns) > MAX_UNANSWERED_PHOTO_MESSAGES:
            raise InputError(
                f"{len(turns)} messages in a row have photos, and the limit is {MAX_UNANSWERED_PHOTO_MESSAGES}",
                "Start a new chat, and send fewer at a time.",
            )
        evidence, first, is_alone = [], 1, len(turns) == 1 and not state.cameras
        for turn in turns:
            numbers = [str(first + place) for place in range(len(turn.photos))]
            first += len(numbers)
            label = "" if is_alone else f"{'Photos' if len(numbers) > 1 else 'Photo'} {listing(numbers, 'and')}: "
            verdict = self._verdict_on(turn, is_last=turn is last)
            evidence.append(Evidence(verdict, label, is_new_photo=turn is last))
        return evidence

    def _verdict_on(self, turn: Turn, *, is_last: bool) -> Verdict:
        try:
            return self._photos.verdict(turn.photos, turn.text[:MAX_QUESTION_CHARACTERS])
        except InputError:
            if is_last:
                raise
            # Clients resend earlier photos on every turn, so raising here would fail every later reply.
            return Verdict(status="unreadable")

    def _of_cameras(self, cameras: list[Camera], *, labelled: bool = True) -> list[Evidence]:
        statuses = [status_of(self._history, camera, time.time()) for camera in cameras]
        statuses.sort(key=lambda status: status.attention)
        return [Evidence(status.verdict, _label(status) if labelled else "", status) for status in statuses]


def more_to_tell(statuses: list[CameraStatus]) -> str:
    names = listing([_plain_name(status) for status in statuses], "and")
    if len(statuses) == 1:
        return f"Camera {names} needs your attention, so ask about it by name."
    return f"Cameras {names} need your attention, so ask about each by name."


def _label(status: CameraStatus | None) -> str:
    return f"Camera {_plain_name(status)}: " if status else "Your photo: "


def _plain_name(status: CameraStatus) -> str:
    """The camera's name in quotes, less any characters that a chat client would render as Markdown or HTML."""
    return '"' + " ".join(re.sub(r"[][<>*_`\\\"~|$]|://", " ", status.name).split()) + '"'
