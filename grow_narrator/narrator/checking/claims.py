"""The rules about what a sentence claims, as opposed to which conditions it names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.narrator.checking.figures import invented_numbers
from grow_narrator.narrator.checking.mentions import Sentence
from grow_narrator.narrator.checking.report import Rule, Violation
from grow_narrator.narrator.checking.vocabulary import Pattern, load_vocabulary
from grow_narrator.narrator.checking.wording import simplify
from grow_narrator.verdicts.verdict import Verdict

FLAT_STATEMENT_FROM = 0.95
NEAR_CERTAIN_FROM = 0.9
PROBABLE_FROM = 0.5

_CLAUSE_START = re.compile(r"[;:,]|\b(?:but|so|and|because|though|although|yet|however|since|which)\b")
_CONDITIONAL_OPENING = re.compile(r"(?:^|; )(?:only )?(?:if|once|when|should) [^,]*$")


@dataclass(frozen=True)
class AllowedClaims:
    """What one verdict, and the question put to it, allow a text to say."""

    verdict: Verdict
    conditions: tuple[str, ...]
    source: str
    urgencies: set[str]
    asked_about_another: bool
    asked_about_a_sign: bool
    is_undecided: bool


def with_placeholders(sentence: Sentence) -> str:
    """The sentence with @ for each condition that it names, so that "leaf spot" is not read as a symptom."""
    text, position = "", 0
    for mention in sentence.mentions:
        if mention.meaning.names and mention.meaning.how != "remedy" and mention.start >= position:
            text += sentence.text[position : mention.start] + "@"
            position = mention.end
    return text + sentence.text[position:]


class ClaimRules:
    def __init__(self, catalogue: Catalogue) -> None:
        vocabulary = load_vocabulary("claims")
        self._catalogue = catalogue
        self._patterns = {name: Pattern(entry, vocabulary["parts"]) for name, entry in vocabulary["patterns"].items()}
        self._cues = {
            key: Pattern([re.escape(simplify(family.cue)), *vocabulary["family_cues"].get(key, ())])
            for key, family in catalogue.families.items()
        }
        self._changes = {kind: Pattern(cues) for kind, cues in vocabulary["change_cues"].items()}
        self._crops = {
            name.replace("_", " "): key for key, crop in catalogue.crops.items() for name in (key, *crop.aliases)
        }
        self._own_crop = re.compile(
            rf"\b(?:your|this|this (?:is|looks like) an?) ({'|'.join(map(re.escape, self._crops))})\b(?! pepper)"
        )

    def has(self, pattern: str, text: str) -> str | None:
        return self._patterns[pattern].first_in(text)

    def raises_a_sign(self, sentence: Sentence) -> bool:
        """A message that says "no spots" raises none, and "no idea what these spots are" does."""
        marked = with_placeholders(sentence)
        signs = self._patterns["sign_raised"].regex.finditer(marked)
        return any(not re.search(r"\b(?:no|without|free of) (?:more )?$", marked[: sign.start()]) for sign in signs)

    def gives_cue(self, family: str, text: str) -> bool:
        return self._cues[family].first_in(text) is not None

    def problems(self, sentence: Sentence, earlier: str, allowed: AllowedClaims) -> Iterator[Violation]:
        """`earlier` is the normalised text that came before this sentence."""
        marked = with_placeholders(sentence)
        verdict = allowed.verdict
        findings: list[tuple[Rule, str | None]] = [
            self._false_all_clear_or_alarm(marked, allowed),
            ("too_sure", self._overstatement(sentence, marked, allowed)),
            ("denied", self._denial(sentence, marked, allowed)),
            ("takes_sides", self._unnegated_match("takes_sides", marked) if allowed.asked_about_another else None),
            ("signs_as_seen", self._sign_stated_as_seen(marked, allowed)),
            ("unchecked_destruction", self._unchecked_destruction(marked, earlier)),
            ("dose", self.has("dose", sentence.text)),
            (
                "pesticide",
                self.has("pesticide", sentence.text) or self._unnegated_match("pesticide_kind", marked, "negation"),
            ),
            ("safety", self._unnegated_match("safety", marked)),
            ("invented_detail", self._invented_detail(marked, allowed)),
            ("wrong_crop", self._wrong_crop(marked, verdict)),
        ]
        yield from (Violation(rule, f'"{words}"') for rule, words in findings if words)
        for number in invented_numbers(marked, verdict, allowed.source, allowed.urgencies, len(allowed.conditions)):
            yield Violation("invented_number", f'"{number}"')

    def _false_all_clear_or_alarm(self, marked: str, allowed: AllowedClaims) -> tuple[Rule, str | None]:
        if allowed.verdict.status != "healthy":
            return "false_all_clear", self._unnegated_match("all_clear", marked)
        if allowed.asked_about_another or allowed.asked_about_a_sign:
            return "false_all_clear", self._unnegated_match("all_clear", marked) or self._unnegated_match(
                "no_change", marked
            )
        return "false_alarm", self._unnegated_match("alarm", marked)

    def _unnegated_match(self, pattern: str, text: str, guard: str = "guard") -> str | None:
        """The first match that is not negated or made conditional within its own clause."""
        for match in self._patterns[pattern].regex.finditer(text):
            before = text[: match.start()]
            if not self.has(guard, _CLAUSE_START.split(before)[-1]) and not _CONDITIONAL_OPENING.search(before):
                return match[0]
        return None

    def _overstatement(self, sentence: Sentence, marked: str, allowed: AllowedClaims) -> str | None:
        if words := self._unnegated_match(
            "certain", re.sub(r"\bto (?:know|tell|be sure|find out) for (?:sure|certain)", "to know", marked)
        ):
            return words
        if "@" not in marked or not allowed.conditions:
            return None
        confidence = allowed.verdict.confidence
        if (confidence or 0) < NEAR_CERTAIN_FROM and (words := self._unnegated_match("near_certain", marked)):
            return words
        if (
            confidence is not None
            and confidence < PROBABLE_FROM
            and (words := self._unnegated_match("probable", marked))
        ):
            return words
        if allowed.is_undecided:
            named = {name for mention in sentence.mentions for name in mention.meaning.names}
            singles_out = not named.issuperset(allowed.conditions) and not self.has("general", marked)
            if words := self._unnegated_match("favoured", marked) or (
                self._unnegated_match("probable", marked) if singles_out else None
            ):
                return words
        elif (confidence or 0) >= FLAT_STATEMENT_FROM:
            return None
        for statement in re.split(r";|, (?:and|but|so) (?!(?:an? )?@)", marked):
            if (
                not self.has("hedge", statement)
                and not self.has("background", statement)
                and (words := self._unnegated_match("asserted", statement))
            ):
                return words.replace("@", "…") + " with no hedge"
        return None

    def _denial(self, sentence: Sentence, marked: str, allowed: AllowedClaims) -> str | None:
        own = any(mention.meaning.allowed_by.intersection(allowed.conditions) for mention in sentence.mentions)
        words = self._unnegated_match("denied", marked) if own else None
        return words and words.replace("@", "…")

    def _sign_stated_as_seen(self, marked: str, allowed: AllowedClaims) -> str | None:
        if allowed.verdict.status == "unreadable":
            marked = re.sub(r"\b(?:purple|yellow|pale|marks|spots)\b", "odd", marked)  # Said of the picture.
        if family := allowed.verdict.family:
            marked = self._cues[family].regex.sub("its cue", marked)
        for kind, cue in self._changes.items():
            if kind in allowed.verdict.changes:
                marked = cue.regex.sub("its change", marked)
            elif allowed.verdict.from_fixed_camera:
                marked = cue.regex.sub(lambda said: said[0] if self.has("symptom", said[0]) else "discolour", marked)
        for symptom in self._patterns["symptom"].regex.finditer(marked):
            before = marked[: symptom.start()]
            clause = _CLAUSE_START.split(before)[-1]
            seen = (
                self._unnegated_match("seen", clause)
                and not self.has("general", clause)
                and not re.search(r"\b(?:if|whether)\b", before)
            )
            if not self.has("negation", clause) and (seen or not self.has("general", marked)):
                return symptom[0]
        return None

    def _unchecked_destruction(self, marked: str, earlier: str) -> str | None:
        words = self._unnegated_match("destroy", marked, "negation")
        if not words:
            return None
        before, _, after = marked.partition(words)
        conditional = re.search(r"\b(?:if|once|only after|only when)\b", after)
        return None if conditional or self.has("checked", f"{earlier} {before}") else words

    def _invented_detail(self, marked: str, allowed: AllowedClaims) -> str | None:
        verdict = allowed.verdict
        if verdict.region and (place := verdict.region.place):
            marked = re.sub(rf"(?<!top )(?<!bottom )\b{place}\b(?! (?:left|right|pot|plant))", "marked part", marked)
        if verdict.age:
            marked = self._patterns["age"].regex.sub("then", marked)
        words = self.has("place", marked) or (None if verdict.time else self.has("time", marked))
        return words if words and words not in allowed.source else None

    def _wrong_crop(self, marked: str, verdict: Verdict) -> str | None:
        own = self._catalogue.crops.get(verdict.crop or "")
        for match in self._own_crop.finditer(marked):
            said = self._crops[match[1]]
            related = (own and own.kind_of == said) or self._catalogue.crops[said].kind_of == verdict.crop
            if verdict.crop and said != verdict.crop and not related and match[1] not in verdict.crop.replace("_", " "):
                return match[0]
        return None
