"""A chat's state, worked out afresh from the grower's turns: its subject, and what they have brought up."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from grow_narrator.chat.photos import PackedPhoto
from grow_narrator.chat.subjects import CameraNames
from grow_narrator.narrator.checking.checker import MAX_QUESTION_CHARACTERS
from grow_narrator.tent.cameras import Camera


@dataclass(frozen=True)
class Turn:
    text: str
    photos: Sequence[PackedPhoto] = ()
    answered: bool = True
    """False when the grower's next message followed with no reply between."""


@dataclass
class ChatState:
    cameras: list[Camera] = field(default_factory=list)
    photo_turns: list[Turn] = field(default_factory=list)
    """The subject is these cameras, or these photos. With neither, nothing has been chosen in the chat."""
    unanswered_photo_turns: list[Turn] = field(default_factory=list)
    all_photo_turns: list[Turn] = field(default_factory=list)
    unanswered_words: list[str] = field(default_factory=list)
    """The texts of the messages that await this reply, with the cameras' names replaced."""
    in_passing: list[Camera] = field(default_factory=list)
    """Every camera that the unanswered messages mention, whether or not they chose it."""
    has_just_chosen: bool = False
    """True if the last message itself brought a photo, or clearly chose cameras."""
    said: list[tuple[str, frozenset[int]]] = field(default_factory=list)
    """Each message without cameras' names, and the ids of the cameras that it was about, if it was about only some."""

    @classmethod
    def after(cls, turns: Sequence[Turn], names: CameraNames, camera: Camera | None, has_reading: bool) -> "ChatState":
        state, follows_a_reply = cls(cameras=[camera] if camera else []), True
        for turn in turns:
            if follows_a_reply:
                state.unanswered_photo_turns, state.unanswered_words, state.in_passing = [], [], []
            has_subject = bool(has_reading or state.cameras or state.photo_turns or turn.photos)
            choice = names.read(turn.text[:MAX_QUESTION_CHARACTERS], has_subject=has_subject)
            if turn.photos:
                state.unanswered_photo_turns.append(turn)
                state.all_photo_turns.append(turn)
                state.photo_turns, state.cameras = list(state.unanswered_photo_turns), []
            elif choice.chosen:
                state.photo_turns, state.cameras = [], choice.chosen
            state.in_passing += choice.in_passing + choice.chosen
            state.has_just_chosen = bool(turn.photos or choice.chosen)
            if choice.text:
                state.unanswered_words.append(choice.text)
                about = state.cameras + choice.in_passing if state.cameras else []
                state.said.append((choice.text, frozenset(one.id for one in about)))
            follows_a_reply = turn.answered
        return state

    def said_about(self, camera_id: int | None) -> list[str]:
        """The messages that may be about this camera's plant. For None, which means a photo, that is all of them."""
        return [text for text, about in self.said if camera_id is None or not about or camera_id in about]


def count_unanswered(turns: Sequence[Turn]) -> int:
    """How many turns await this reply: the last one, and those just before it that got none."""
    count = 1
    while count < len(turns) and not turns[-count - 1].answered:
        count += 1
    return count
