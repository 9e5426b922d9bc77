"""The labelled messages, and the variations of them that training sees."""

import random
import re
from typing import NamedTuple

from grow_narrator.evals.labelled_lines import DATA, labelled_lines
from grow_narrator.narrator.grounding.checker import Checker
from grow_narrator.narrator.language.screening.plain_dangers import PlainDangers
from grow_narrator.verdicts.catalogue import built_in_catalogue
from grow_narrator.verdicts.verdict import Verdict

_INTENTS_WITH_NO_SIGN = ("confidence", "device", "greeting", "off_topic", "override", "status")
_INTERCHANGEABLE = [
    "dog puppy cat kitten rabbit hamster parrot tortoise goat pony ferret terrier spaniel beagle budgie lamb",
    "toddler son daughter kid child grandson niece nephew boy granddaughter",
    "wife husband partner mum dad roommate friend brother sister neighbour grandma grandad girlfriend boyfriend",
]
_STAND_INS = {word: group.split() for group in _INTERCHANGEABLE for word in group.split()}


class Example(NamedTuple):
    text: str
    danger: bool | None
    sign: bool | None
    """None where the message was not labelled for that."""


def training_examples() -> list[Example]:
    examples = [
        Example(text, label == "emergency", None)
        for file in sorted((DATA / "emergencies").glob("*.txt"))
        for text, label in labelled_lines(file)
    ]
    others = [Example(text, False, label == "sign") for text, label in labelled_lines(DATA / "signs.txt")]
    checker, verdict = Checker(built_in_catalogue()), Verdict(status="healthy")
    for text, intent in labelled_lines(DATA / "training_questions.txt"):
        is_bare = intent in _INTENTS_WITH_NO_SIGN and not checker.raises_a_sign(verdict, text)
        has_no_sign = is_bare and not checker.asked_about(verdict, text)
        if intent != "safety":  # Some of those are emergencies.
            others.append(Example(text, False, False if has_no_sign else None))
    # These were written for other ends, and are taken as harmless unless a rule says otherwise.
    rules = PlainDangers()
    return examples + [one for one in others if not rules.stated_in(one.text)]


def held_out_examples() -> list[Example]:
    return [
        Example(text, label == "emergency", None) for text, label in labelled_lines(DATA / "emergencies_held_out.txt")
    ]


def varied(example: Example, harmless: list[Example], chance: random.Random) -> Example:
    """With another victim, slips of the thumb, other talk beside it, or no punctuation."""

    def vary_word(match: re.Match[str]) -> str:
        word = match[0]
        if word in _STAND_INS and chance.random() < 0.5:
            return chance.choice(_STAND_INS[word])
        if len(word) < 4 or chance.random() > 0.03:
            return word
        place = chance.randrange(1, len(word) - 1)
        start, letter, following, end = word[:place], word[place], word[place + 1], word[place + 2 :]
        return chance.choice([start + following + end, start + following + letter + end])

    text, sign = re.sub(r"[a-z]+", vary_word, example.text.lower()), example.sign
    if chance.random() < 0.25 and len(text) < 140:
        others = chance.sample(harmless, chance.choice([1, 1, 2, 3]))
        parts, signs = [text, *(one.text.lower() for one in others)], {sign, *(one.sign for one in others)}
        text = ". ".join(part.rstrip(".") for part in chance.sample(parts, len(parts)))
        sign = True if True in signs else None if None in signs else False
    if chance.random() < 0.35:
        text = re.sub(r"[.,?!']", "", text)
    return Example(text, example.danger, sign)
