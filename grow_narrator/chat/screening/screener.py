"""The screener, which reads every message first for an emergency or another language, and its fixed replies."""

import logging
import re
import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal

from grow_narrator.chat.screening.english import is_another_language
from grow_narrator.chat.screening.follow_ups import moves_on
from grow_narrator.chat.screening.plain_dangers import PlainDangers
from grow_narrator.host.errors import ModelError
from grow_narrator.narrator.checking.checker import MAX_QUESTION_CHARACTERS, refuse_if_too_long
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.narration import Narration, OnText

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


if TYPE_CHECKING:
    from grow_narrator.chat.screening.message_model import MessageModel, Scores

READ_BY_RULES = 300_000
READ_BY_MODEL = 12_000
"""The most characters that the rules and the model read. Of a longer message, half are taken from each end."""
TURNS_REMEMBERED = 20
RULES_OVERRULED_BELOW = -1
"""The model overrules a danger rule's match, such as "call an ambulance for this basil", by scoring it this low."""

_MOST_PARTS = 100
_BETWEEN_SUBJECTS = re.compile(
    r"[.!?\n]+\s|\b(?:anyway|also|btw|by the way)\b|, (?=(?:is|are|how is|how are|how's) (?:my|the) )", re.IGNORECASE
)
_PLAINLY_ABOUT_USE = re.compile(r"\b(?:smoke|vape|eat|edibles?)\b", re.IGNORECASE)

log = logging.getLogger(__name__)


class Screener:
    def __init__(self) -> None:
        # Chat clients send every earlier message again with each new one.
        self._read = lru_cache(maxsize=256)(self._read_shortened)
        self._scores = lru_cache(maxsize=1024)(self._score)

    def __call__(self, messages: Sequence[str], unanswered: int = 1) -> Screened | None:
        """`messages` are the grower's own, oldest first. The last `unanswered` of them await this reply."""
        texts = [_ends(text, READ_BY_RULES) for text in messages[-TURNS_REMEMBERED - 1 :]]
        awaiting = [self._read(text) for text in texts[-unanswered:] if text.strip()]
        if "emergency" in awaiting:
            return "emergency"
        if self._continues_an_emergency(texts):
            return "still_an_emergency"
        return "other_language" if "other_language" in awaiting else None

    def fixed_reply(self, messages: Sequence[str], on_text: OnText | None = None) -> Narration | None:
        """The fixed reply to an emergency or another language, or None. A long non-emergency is refused."""
        started, screened = time.perf_counter(), self(messages)
        refuse_long_question(messages[-1], screened)
        if not screened:
            return None
        if on_text:
            on_text(SCREENED_REPLIES[screened])
        intent = "emergency" if screened == "still_an_emergency" else screened
        return Narration(SCREENED_REPLIES[screened], "plain", None, time.perf_counter() - started, intent=intent)

    def is_another_language(self, text: str) -> bool:
        return self([text]) == "other_language"

    def brings_up_a_sign(self, text: str) -> bool:
        scores = self._scores(text)
        return scores is not None and scores.sign > 0

    def asks_about_use(self, text: str) -> bool:
        """Whether the text asks about smoking, eating or otherwise using the harvest."""
        scores = self._scores(text)
        return scores.use > 0 if scores is not None else bool(_PLAINLY_ABOUT_USE.search(text))

    def load(self) -> None:
        """Load the message model, and raise if it cannot be used. `__call__` falls back on the rules instead."""
        from grow_narrator.chat.screening.message_model import MessageModel

        self._model = MessageModel()

    @cached_property
    def _plain_dangers(self) -> PlainDangers:
        return PlainDangers()

    @cached_property
    def _model(self) -> "MessageModel | None":
        try:
            self.load()
        except ModelError as error:
            log.warning("Only the plainest emergencies can be recognised. %s", error)
            return None
        return self._model

    def _continues_an_emergency(self, texts: list[str]) -> bool:
        for later, earlier in zip(reversed(texts), reversed(texts[:-1]), strict=False):
            if moves_on(later[:READ_BY_MODEL]):
                return False
            if self._read(earlier) == "emergency":
                return True
        return False

    def _read_shortened(self, text: str) -> Screened | None:
        if len(text) > READ_BY_MODEL:
            text = "\n\n".join(dict.fromkeys(split_sentences(text)))
        if any(self._danger(words) > RULES_OVERRULED_BELOW for words in self._plain_dangers.sentences_in(text)):
            return "emergency"
        text = _ends(text, READ_BY_MODEL)
        if is_another_language(text):  # The model's score is meaningless in another language.
            return "other_language"
        # Talk about plants lowers the score of a danger beside it, and a part read alone lacks its context.
        # So one part can raise the alarm, but only by outweighing the score of the whole.
        whole, parts = self._danger(text), _BETWEEN_SUBJECTS.split(text)[:_MOST_PARTS]
        is_danger = whole > 0 or (len(parts) > 1 and any(whole + self._danger(part.strip()) > 0 for part in parts))
        return "emergency" if is_danger else None

    def _danger(self, text: str) -> float:
        """The model's danger score. With no model it is zero, which neither raises an alarm nor overrules a rule."""
        scores = self._scores(text)
        return 0 if scores is None else scores.danger

    def _score(self, text: str) -> "Scores | None":
        return self._model(text) if self._model and re.search(r"[^\W\d_]", text) else None


def refuse_long_question(text: str, screened: Screened | None) -> None:
    """Raise if the text is too long, unless it is an emergency. For another language, the error says whom to call."""
    if screened in (None, "other_language"):
        next_step = f"Shorten it. {SCREENED_REPLIES[screened]}" if screened else "Shorten it."
        refuse_if_too_long("question", text, MAX_QUESTION_CHARACTERS, next_step)


def _ends(text: str, limit: int) -> str:
    kept = text if len(text) <= limit else f"{text[: limit // 2]}\n\n{text[-limit // 2 :]}"
    return kept.encode(errors="replace").decode()  # Half an emoji is valid JSON, but no tokeniser takes it.
