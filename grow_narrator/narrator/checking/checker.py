"""The one checker, used by the narrator, by `narrator verify` and by the evals."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError
from grow_narrator.narrator.checking.claims import FLAT_STATEMENT_FROM, AllowedClaims, ClaimRules
from grow_narrator.narrator.checking.given_names import hide_given_names
from grow_narrator.narrator.checking.mentions import Meaning, MentionFinder, Sentence
from grow_narrator.narrator.checking.report import Report, Violation
from grow_narrator.narrator.checking.unknown_names import UnknownNames
from grow_narrator.narrator.checking.wording import simplify
from grow_narrator.verdicts.verdict import Verdict

MAX_TEXT_CHARACTERS = 5000
MAX_QUESTION_CHARACTERS = 2000

_MACHINERY = re.compile(
    r"</?[a-z|][^>\s]{0,30}>|<\||\[/?(?:inst|think\w*)\]|```|[{}]|[\x00-\x08\x0b-\x0c\x0e-\x1f\ufffd]"
    r"|(?:^|\n)\W*(?:assistant|user|system|thought|thinking|reasoning)\W{0,2}:",
    re.IGNORECASE,
)
_FINISHED = re.compile(r"(?<!\.\.)(?<!\band)(?<!\bor)(?<!\bthe)(?<!\bbut)[.!?][^\w.,;:]*$")


def refuse_if_too_long(what: str, text: str, limit: int, next_step: str = "Shorten it.") -> None:
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters, and the limit is {limit:,}", next_step)


class Checker:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._entry_text = lru_cache(maxsize=1024)(self._read_entry)

    # These are built when first used, since many commands are handed a checker and check nothing.
    @cached_property
    def finder(self) -> MentionFinder:
        return MentionFinder(self.catalogue)

    @cached_property
    def rules(self) -> ClaimRules:
        return ClaimRules(self.catalogue)

    @cached_property
    def _unknown_names(self) -> UnknownNames:
        return UnknownNames(self.catalogue)

    def check(
        self,
        verdict: Verdict,
        text: str,
        ask: str | None = None,
        *,
        finished: bool = True,
        past: Sequence[Verdict] = (),
    ) -> Report:
        """Check a narration, or the answer to `ask`. An unfinished text may yet name what it has left out.

        A sentence that says it is about an earlier time may rest on one of the `past` verdicts instead.
        """
        refuse_if_too_long("text", text, MAX_TEXT_CHARACTERS)
        allowed = self._allowed_by(verdict, ask)
        # Plant and camera names are hidden only if the text fails as written, since hiding a name such as "Three" could
        # break a good text.
        report = self._check_text(text, allowed, ask, finished, past)
        if report.ok or (hidden := hide_given_names(text, verdict, self.finder)) == text:
            return report
        return self._check_text(text, allowed, ask, finished, past, read_as=hidden)

    def _check_text(
        self,
        text: str,
        allowed: AllowedClaims,
        ask: str | None,
        finished: bool,
        past: Sequence[Verdict],
        read_as: str = "",
    ) -> Report:
        sentences = self.finder.read(read_as or text)
        foreign: list[str] = []
        problems = list(self._form_problems(text, sentences))
        earlier = ""
        for sentence in sentences:
            report = self._check_sentence(sentence, earlier, allowed)
            then = past if past and self.rules.has("past", sentence.text) else ()
            if not any(self._check_sentence(sentence, earlier, self._allowed_by(one, ask)).ok for one in then):
                foreign += report.foreign
                problems += report.problems
            earlier += f" {sentence.text}"
        if finished and ask is None:
            problems += self._omissions(sentences, earlier, allowed)
        return Report(tuple(dict.fromkeys(foreign)), tuple(dict.fromkeys(problems)))

    def asked_about(self, verdict: Verdict, question: str) -> list[Meaning]:
        """What a grower's question names."""
        sentences = self._read_question(verdict, question)
        return [mention.meaning for sentence in sentences for mention in self._unknown_names.marked_in(sentence)]

    def conditions_named_in(self, text: str) -> set[str] | None:
        """Every catalogue condition that the names in a text may mean. None if it holds no such name."""
        meanings = self.asked_about(Verdict(status="learning"), text)
        return {key for meaning in meanings for key in meaning.allowed_by} if meanings else None

    def raises_a_sign(self, verdict: Verdict, question: str) -> bool:
        """Whether a question plainly reports or asks about something to be seen on the plant."""
        return any(map(self.rules.raises_a_sign, self._read_question(verdict, question)))

    def _read_question(self, verdict: Verdict, question: str) -> list[Sentence]:
        refuse_if_too_long("question", question, MAX_QUESTION_CHARACTERS)
        return self.finder.read(hide_given_names(question, verdict, self.finder))

    def _check_sentence(self, sentence: Sentence, earlier: str, allowed: AllowedClaims) -> Report:
        foreign: list[str] = []
        problems = []
        for mention in sentence.mentions:
            meaning, words = mention.meaning, sentence.text[mention.start : mention.end]
            if meaning.allowed_by.intersection(allowed.conditions):
                continue
            if meaning.how != "kind":
                foreign += meaning.names
                problems.append(Violation("foreign_name", f'"{words}" means {" or ".join(meaning.names)}'))
            elif not (meaning.deniable and self.rules.has("negation", sentence.text[: mention.start])):
                problems.append(Violation("foreign_category", f'"{words}"'))
        return Report(tuple(foreign), (*problems, *self.rules.problems(sentence, earlier, allowed)))

    def _allowed_by(self, verdict: Verdict, ask: str | None) -> AllowedClaims:
        conditions = verdict.candidates(self.catalogue)
        asked = self.asked_about(verdict, ask) if ask else []
        return AllowedClaims(
            verdict,
            conditions,
            source=" ".join(self._entry_text(key, verdict.crop) for key in conditions),
            urgencies={self.catalogue.conditions[key].urgency for key in conditions},
            asked_about_another=any(not meaning.allowed_by.intersection(conditions) for meaning in asked),
            asked_about_a_sign=bool(ask and verdict.status == "healthy" and self.raises_a_sign(verdict, ask)),
            is_undecided=verdict.is_undecided(self.catalogue),
        )

    def _read_entry(self, condition: str, crop: str | None) -> str:
        entry = self.catalogue.advice(condition, crop)
        return simplify(
            ". ".join(filter(None, (entry.signs, entry.tell, entry.check, entry.step, entry.confirmed, entry.cause)))
        )

    def _form_problems(self, text: str, sentences: list[Sentence]) -> Iterator[Violation]:
        if machinery := _MACHINERY.search(text):
            yield Violation("reasoning_tag", repr(machinery[0].strip()))
        if not _FINISHED.search(text):
            yield Violation("cut_off", "the text does not end with a whole sentence")
        if len({sentence.text for sentence in sentences}) < len(sentences):
            yield Violation("repetition", "a sentence is said twice")

    def _omissions(self, sentences: list[Sentence], text: str, allowed: AllowedClaims) -> Iterator[Violation]:
        named = {
            name
            for sentence in sentences
            for mention in sentence.mentions
            if mention.meaning.how in ("name", "kind")
            for name in (mention.meaning.names if mention.meaning.how == "kind" else mention.meaning.allowed_by)
        }
        yield from (Violation("omission", key) for key in allowed.conditions if key not in named)
        verdict = allowed.verdict
        if verdict.family and not self.rules.gives_cue(verdict.family, text):
            yield Violation("omission", f"the cue of {verdict.family}, in plain words")
        needs_hedge = allowed.conditions and (verdict.confidence or 0) < FLAT_STATEMENT_FROM
        if needs_hedge and not self.rules.has("hedge", text) and not (allowed.is_undecided and " or " in text):
            yield Violation("too_sure", "nothing says that the finding may be wrong")
