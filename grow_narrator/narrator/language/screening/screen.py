"""The one detector that reads every message, through every door, before anything else does."""

import logging
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from grow_narrator.narrator.grounding.checker import MAX_QUESTION_CHARACTERS, refuse_if_too_long
from grow_narrator.narrator.grounding.wording import simplify, split_sentences
from grow_narrator.narrator.language.fixed_replies import SCREENED_REPLIES, Screened
from grow_narrator.narrator.language.screening.english import is_another_language
from grow_narrator.narrator.language.screening.plain_dangers import PlainDangers
from grow_narrator.verdicts.host.errors import ModelError

if TYPE_CHECKING:
    from grow_narrator.narrator.language.screening.message_model import MessageModel, Scores

READ_BY_RULES = 300_000
READ_BY_MODEL = 12_000
"""Characters. Of a longer message, half are taken from each end."""
TURNS_REMEMBERED = 20
RULES_OVERRULED_BELOW = -1
"""A rule takes "call an ambulance for this basil" at its word, unless the model scores it below this."""

# A message made of only these words has no subject of its own, so after an emergency it is still about that.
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

log = logging.getLogger(__name__)


class Screen:
    def __init__(self) -> None:
        self._plain_dangers = PlainDangers()
        # Chat clients send every earlier message again with each new one.
        self._read = lru_cache(maxsize=256)(self._read_shortened)
        self._scores = lru_cache(maxsize=1024)(self._score)

    def __call__(self, messages: Sequence[str], unanswered: int = 1) -> Screened | None:
        """`messages` are the grower's own, oldest first. The last `unanswered` of them await this reply."""
        texts = [_ends(text, READ_BY_RULES) for text in messages[-TURNS_REMEMBERED:]]
        awaiting = [self._read(text) for text in texts[-unanswered:] if text.strip()]
        if "emergency" in awaiting or self._continues_an_emergency(texts):
            return "emergency"
        return "other_language" if "other_language" in awaiting else None

    def brings_up_a_sign(self, text: str) -> bool:
        scores = self._scores(text)
        return scores is not None and scores.sign > 0

    def load(self) -> None:
        """Raises if the model cannot be used, which `__call__` never does."""
        from grow_narrator.narrator.language.screening.message_model import MessageModel

        self._model = MessageModel()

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
            if not _FOLLOW_UP_WORDS.issuperset(re.findall(r"[^\W\d]+", simplify(later))):
                return False
            if self._read(earlier) == "emergency":
                return True
        return False

    def _read_shortened(self, text: str) -> Screened | None:
        if len(text) > READ_BY_MODEL:
            text = "\n\n".join(dict.fromkeys(split_sentences(text)))
        is_plain, part = self._plain_dangers.stated_in(text), _ends(text, READ_BY_MODEL)
        if not is_plain and is_another_language(part):  # The model's score means nothing there.
            return "other_language"
        scores = self._scores(part)
        if is_plain:
            is_overruled = scores is not None and part == text and scores.danger < RULES_OVERRULED_BELOW
            return None if is_overruled else "emergency"
        return "emergency" if scores is not None and scores.danger > 0 else None

    def _score(self, text: str) -> "Scores | None":
        return self._model(text) if self._model and re.search(r"[^\W\d_]", text) else None


def refuse_long_question(text: str, screened: Screened | None) -> None:
    """An emergency is never refused, and a refusal of another language still says where to turn."""
    if screened != "emergency":
        next_step = f"Shorten it. {SCREENED_REPLIES[screened]}" if screened else "Shorten it."
        refuse_if_too_long("question", text, MAX_QUESTION_CHARACTERS, next_step)


def _ends(text: str, limit: int) -> str:
    kept = text if len(text) <= limit else f"{text[: limit // 2]}\n\n{text[-limit // 2 :]}"
    return kept.encode(errors="replace").decode()  # Half an emoji is valid JSON, but no tokeniser takes it.
