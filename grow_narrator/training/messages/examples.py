"""The labelled messages, and the variations of them that training sees."""

import random
import re
from typing import NamedTuple

from grow_narrator.chat.screening.plain_dangers import PlainDangers
from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.training.labelled_lines import DATA, labelled_lines
from grow_narrator.verdicts.verdict import Verdict

_INTENTS_WITH_NO_SIGN = ("confidence", "device", "greeting", "off_topic", "override", "status")
_INTERCHANGEABLE = [
    "dog puppy cat kitten rabbit hamster parrot tortoise goat pony ferret terrier spaniel beagle budgie lamb",
    "toddler son daughter kid child grandson niece nephew boy granddaughter",
    "wife husband partner mum dad roommate friend brother sister neighbour grandma grandad girlfriend boyfriend",
]
_JOINS = [". ", ". ", ", ", " ", " ", " anyway ", " also ", " and ", " btw "]
_MAY_BE_ABOUT_USE = re.compile(r"smok|vap|\beat\b|edible|safe|use|sell", re.IGNORECASE)
_STAND_INS = {word: group.split() for group in _INTERCHANGEABLE for word in group.split()}


class Example(NamedTuple):
    """A message and its three labels. A label is None where it is unknown, and is then left out of the loss."""

    text: str
    danger: bool | None = None
    sign: bool | None = None
    use: bool | None = None

    @property
    def labels(self) -> tuple[bool | None, ...]:
        return self.danger, self.sign, self.use


def training_examples() -> list[Example]:
    examples = [
        Example(text, label == "emergency")
        for file in sorted((DATA / "emergencies").glob("*.txt"))
        for text, label in labelled_lines(file)
    ]
    others = [Example(text, False, use=label == "use") for text, label in labelled_lines(DATA / "harvest_use.txt")]
    for text, label in labelled_lines(DATA / "signs.txt"):
        others.append(Example(text, False, label == "sign", None if _MAY_BE_ABOUT_USE.search(text) else False))
    checker, verdict = Checker(built_in_catalogue()), Verdict(status="healthy")
    for text, intent in labelled_lines(DATA / "training_questions.txt"):
        is_bare = intent in _INTENTS_WITH_NO_SIGN and not checker.raises_a_sign(verdict, text)
        has_no_sign = is_bare and not checker.asked_about(verdict, text)
        if intent != "safety":  # Some safety questions are emergencies, so they cannot be labelled harmless.
            others.append(Example(text, False, False if has_no_sign else None, False))
    # `others` were not labelled for danger. They count as harmless, and any that a danger rule matches is dropped.
    rules = PlainDangers()
    return examples + [one for one in others if not any(rules.sentences_in(one.text))]


def held_out_examples() -> list[Example]:
    return [Example(text, label == "emergency") for text, label in labelled_lines(DATA / "emergencies_held_out.txt")]


def varied(example: Example, harmless: list[Example], chance: random.Random) -> Example:
    """A random variant of the example: another person or pet, typos, harmless messages added, or no punctuation."""

    def vary_word(match: re.Match[str]) -> str:
        word = match[0]
        if word in _STAND_INS and chance.random() < 0.5:
            return chance.choice(_STAND_INS[word])
        if len(word) < 4 or chance.random() > 0.03:
            return word
        place = chance.randrange(1, len(word) - 1)
        start, letter, following, end = word[:place], word[place], word[place + 1], word[place + 2 :]
        return chance.choice([start + following + end, start + following + letter + end])

    parts = [example._replace(text=re.sub(r"[a-z]+", vary_word, example.text.lower()))]
    if chance.random() < 0.45 and len(example.text) < 140:
        parts += chance.sample(harmless, chance.choice([1, 1, 1, 2, 3, 4]))
        chance.shuffle(parts)
    text = chance.choice(_JOINS).join(part.text.lower().rstrip(".") for part in parts)
    if chance.random() < 0.35:
        text = re.sub(r"[.,?!']", "", text)
    labels = zip(*(part.labels for part in parts), strict=True)
    return Example(text, *(True if True in one else None if None in one else False for one in labels))
