"""Reducing a message to a Question, in the light of the verdict and of what the grower said before."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from grow_narrator.chat.screening.screener import TURNS_REMEMBERED, Screener
from grow_narrator.host.errors import ModelError
from grow_narrator.narrator.checking.checker import MAX_QUESTION_CHARACTERS, Checker
from grow_narrator.narrator.checking.wording import simplify
from grow_narrator.narrator.questions import Intent, Question
from grow_narrator.verdicts.verdict import Verdict

_ONLY_IN_GENERAL = re.compile(
    r"\b(?:prevent\w*|avoid\w*|keep (?:\w+ ){1,2}(?:away|out|off))\b|^(?:no \w+,? ?)+(?:all \w+)?\W*$"
)
_SUSPECTS = re.compile(r"\b(?:is (?:it|this|that)|(?:it|this|that) be|have|has)\b")
_DESCRIBES_MOULD = re.compile(r"\b(?:fuzz\w*|fluff\w*|furry|musty)\b")


_FOLLOW_UPS: dict[Intent, str] = {
    "explain": r"why(?: not| is that| so| though)?|how come|how so"
    r"|meaning|what do you mean|like what|such as|go on|tell me more",
    "action": r"(?:and )?then(?: what)?|and|what (?:then|next|else)|next"
    r"|(?:and )?after that|how|anything else",
    "confidence": r"really|(?:are )?you sure|sure|seriously",
    "urgency": r"when|how soon|by when|is (?:that|it) (?:bad|serious|urgent)",
}

log = logging.getLogger(__name__)


def follow_up(text: str) -> Intent | None:
    """The intent of a message such as "why?", which means nothing without the question before it."""
    words = re.sub(r"^(?:(?:ok|okay|but|so|hmm|right) )+", "", " ".join(re.findall(r"\w+", simplify(text))))
    return next((intent for intent, pattern in _FOLLOW_UPS.items() if re.fullmatch(pattern, words)), None)


class Understanding:
    def __init__(self, checker: Checker, screener: Screener) -> None:
        self._checker = checker
        self._screener = screener
        # Chat clients send every earlier message again with each new one.
        self._is_concern = lru_cache(maxsize=1024)(self._read_concern)

    def __call__(
        self, verdict: Verdict, text: str, previous: Question | None = None, earlier: Sequence[str] = ()
    ) -> Question:
        """`previous` is the question that a "why?" would follow, and `earlier` the grower's messages on this plant."""
        text = text.encode(errors="replace").decode()  # Half an emoji is valid JSON, but no tokeniser takes it.
        if previous and (intent := follow_up(text)):
            refused = previous.intent in ("dose", "safety", "override") and intent in ("explain", "action")
            question = replace(previous, intent=previous.intent if refused or previous.is_firm_no else intent)
        else:
            question = self._by_itself(verdict, text)
            if self._screener.asks_about_use(text):
                question = self._firm_no_if_forbidden(question, verdict, [*earlier[-TURNS_REMEMBERED:], text])
        return replace(question, follows_a_concern=self.has_concern(verdict, earlier))

    def load_router(self) -> Callable[[str], Intent]:
        """Load the router, and raise if its model cannot be used. `__call__` falls back on "unsure" instead."""
        from grow_narrator.chat.router import Router

        self._route = Router(self._checker.finder)
        return self._route

    @cached_property
    def _route(self) -> Callable[[str], Intent]:
        try:
            return self.load_router()
        except ModelError as error:
            log.warning("Questions cannot be understood. %s", error)
            return lambda _: "unsure"

    def has_concern(self, verdict: Verdict, messages: Sequence[str]) -> bool:
        """Whether the verdict would reassure, although a recent message brought up a sign or a condition."""
        return verdict.reassures and any(
            self._is_concern(text[:MAX_QUESTION_CHARACTERS], verdict.plant) for text in messages[-TURNS_REMEMBERED:]
        )

    def _by_itself(self, verdict: Verdict, text: str) -> Question:
        checker = self._checker
        named, conditions = checker.asked_about(verdict, text), verdict.candidates(checker.catalogue)
        intent = self._route(text) if re.search(r"\w", text) else "unsure"
        own = [meaning for meaning in named if meaning.allowed_by.intersection(conditions)]
        listed = any(meaning.how != "kind" for meaning in own)
        sign = checker.raises_a_sign(verdict, text) or (not named and self._screener.brings_up_a_sign(text))
        question = Question(text, intent, None, listed, raises_a_sign=sign)
        # "Is it X?" with an X that the vocabulary lacks is still a condition that the verdict lacks.
        if len(own) < len(named) or (intent == "is_it_x" and not named) or (sign and verdict.reassures):
            return replace(question, about="another")
        return replace(question, about="one_listed") if listed and verdict.is_undecided(checker.catalogue) else question

    def _firm_no_if_forbidden(self, question: Question, verdict: Verdict, said: Sequence[str]) -> Question:
        """Make the question a firm no if a condition forbids consuming the crop, or else return it unchanged.

        The condition may be in the verdict, or be one that the grower has named or described.
        """
        catalogue = self._checker.catalogue

        def is_banned(conditions: set[str]) -> bool:
            known = conditions.intersection(catalogue.conditions)
            return any(catalogue.advice(key, verdict.crop).forbids_consuming for key in known)

        if is_banned(set(verdict.candidates(catalogue))):
            return replace(question, intent="safety", is_firm_no=True)
        text = _DESCRIBES_MOULD.sub("mold", simplify(". ".join(one[:MAX_QUESTION_CHARACTERS] for one in said)))
        meanings = [mention.meaning for sentence in self._checker.finder.read(text) for mention in sentence.mentions]
        # A word as broad as "disease" does not count towards a ban, but "mould" does.
        if is_banned({key for meaning in meanings if not meaning.deniable for key in meaning.allowed_by}):
            return replace(question, intent="safety", about="another", is_firm_no=True)
        return question

    def _read_concern(self, text: str, plant: str | None) -> bool:
        if follow_up(text):
            return False
        if screened := self._screener([text]):
            return screened == "other_language"  # A message that was not understood may have been a concern.
        all_clear, text = Verdict(status="healthy", plant=plant), text.encode(errors="replace").decode()
        question, words = self._by_itself(all_clear, text), simplify(text)
        # The router takes many plain statements for "is it X?", so the wording must show a suspicion too.
        suspects = self._checker.asked_about(all_clear, text) or (question.about and _SUSPECTS.search(words))
        return question.raises_a_sign or bool(suspects and not _ONLY_IN_GENERAL.search(words))
