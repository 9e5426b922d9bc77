"""Spotting unknown names in a question: "stem blight" is not early blight, although the two share a word."""

import re
from dataclasses import replace

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.narrator.checking.mentions import Meaning, Mention, Sentence
from grow_narrator.narrator.checking.vocabulary import Pattern, load_vocabulary

UNKNOWN = Meaning("name", (), frozenset())
_WORD_BEFORE = re.compile(r"([\w']+) $")


class UnknownNames:
    def __init__(self, catalogue: Catalogue) -> None:
        vocabulary = load_vocabulary("names")["qualifiers"]
        crops = [name.replace("_", " ") for key, crop in catalogue.crops.items() for name in (key, *crop.aliases)]
        self._harmless = Pattern(vocabulary["harmless"])
        self._crop_before = re.compile(rf"\b(?:{'|'.join(map(re.escape, crops))}) $")
        self._before_a_verb = re.compile(rf"\b(?:{vocabulary['before_a_verb']}) $")
        self._renames_from_after = re.compile(rf" (?:{vocabulary['after']})\b")

    def marked_in(self, sentence: Sentence) -> list[Mention]:
        """The sentence's mentions. Any that a neighbouring word turns into another name gets the meaning UNKNOWN."""
        return [
            replace(mention, meaning=UNKNOWN) if self._is_renamed(mention, sentence) else mention
            for mention in sentence.mentions
        ]

    def _is_renamed(self, mention: Mention, sentence: Sentence) -> bool:
        if mention.meaning.how == "remedy" or mention.meaning.deniable:
            return False
        if mention.meaning.how != "name" and self._renames_from_after.match(sentence.text, mention.end):
            return True
        # A crop's name does not change the condition, but the word before it may: "southern tomato blight".
        before = _WORD_BEFORE.search(self._crop_before.sub("", sentence.text[: mention.start]))
        if not before or self._harmless.regex.fullmatch(before[1]):
            return False
        # A word that is true of the condition does not rename it: "fungal" fits early blight, "bacterial" does not.
        is_true_of_it = any(
            other.start <= before.start() < other.end and other.meaning.allowed_by & mention.meaning.allowed_by
            for other in sentence.mentions
        )
        return not is_true_of_it and not self._before_a_verb.search(sentence.text[: before.start()])
