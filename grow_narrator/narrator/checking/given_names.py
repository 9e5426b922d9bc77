"""Hiding the names that growers give to plants and cameras, so that "Bud Rot Betty" is not read as a condition."""

import re

from grow_narrator.narrator.checking.mentions import MentionFinder
from grow_narrator.verdicts.verdict import Verdict

_NOT_AFTER_A_DIAGNOSING_VERB = r"(?<!\bhas )(?<!\bhave )(?<!\bgot )(?<!\bbe )(?<!\blike )(?<!suffering from )"
_NOT_BEFORE_A_SIGHTING = r"(?!\s+(?:are|were|(?:is |was )?(?:found|detected|present)))"


def hide_given_names(text: str, verdict: Verdict, finder: MentionFinder) -> str:
    for name in sorted(filter(None, (verdict.plant, verdict.camera)), key=len, reverse=True):
        literal = r"\s+".join(map(re.escape, name.split()))
        if not literal:
            continue
        if _could_be_read_as_a_claim(name, finder):
            # "Thrips" or "Looks Fine" is a name only where the sentence marks it as one.
            pattern = (
                rf"(?:\b(?:camera|plant|named|called)\s+[\"“']?{literal}[\"”']?"
                rf"|(?:^|(?<=[.!?] )){literal}"
                r"(?=\s+(?:looks|seems|may have|might have|probably has|likely has|is worth)\b(?! likely)))"
            )
        else:
            pattern = rf"{_NOT_AFTER_A_DIAGNOSING_VERB}(?<!\w){literal}{_NOT_BEFORE_A_SIGHTING}"
        text = re.sub(rf"{pattern}(?!\w)", "the plant", text, flags=re.IGNORECASE)
    return text


def _could_be_read_as_a_claim(name: str, finder: MentionFinder) -> bool:
    """True for a name that is a statement, or that holds nothing but a condition."""
    sentences = finder.read(name)
    if len(sentences) != 1 or re.search(r"\b(?:is|are|has|have|looks?|to|no|not|may)\b", sentences[0].text):
        return True
    rest = sentences[0].text
    for mention in sentences[0].mentions:
        rest = rest[: mention.start] + " " * (mention.end - mention.start) + rest[mention.end :]
    return not re.search(r"\b(?!(?:an?|the|some|and|or|of|healthy|fine)\b)\w", rest)
