"""Free mode: the model writes its own prose, and each sentence is checked as it is finished."""

import zlib
from collections.abc import Iterator
from contextlib import closing

from grow_narrator.narrator.backends.interface import Backend, Deadline, Message
from grow_narrator.narrator.brief import Brief
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.narrator.checking.report import Violation
from grow_narrator.narrator.checking.support import left_out, unsupported
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.prompts.templates import render

TEMPERATURES = (0.3, 0.6, 0.8)
"""The sampling temperature of each attempt, in order."""
MAX_SENTENCES = 4
"""The most sentences that may follow the opening. A warning counts as one."""
MAX_TOKENS = 160
MAX_CHARACTERS = 900


def facts_of(brief: Brief) -> list[str]:
    return split_sentences(brief.body.first())


def free_prompt(brief: Brief) -> list[Message]:
    examples = render("models/free_examples", several=len(brief.facts.get("conditions", ())) > 1).split("¶")
    return [
        Message(role="system", content=render("models/free_system")),
        *(Message(role=("user", "assistant")[index % 2], content=turn.strip()) for index, turn in enumerate(examples)),
        Message(role="user", content=render("models/free_brief", tone=brief.tone, facts=facts_of(brief))),
    ]


def free_drafts(
    backend: Backend, brief: Brief, checker: Checker, deadline: Deadline
) -> Iterator[tuple[str, list[Violation]]]:
    """Each attempt's body, and what is wrong with it. An attempt stops at its first bad sentence."""
    messages, facts = free_prompt(brief), facts_of(brief)
    most_sentences = MAX_SENTENCES - 1 if brief.warning else MAX_SENTENCES
    for attempt, temperature in enumerate(TEMPERATURES):
        seed = zlib.crc32(f"{brief.seed}{attempt}".encode()) >> 1
        stream = backend.stream(messages, seed=seed, temperature=temperature, max_tokens=MAX_TOKENS, deadline=deadline)
        body = ""
        problems: list[Violation] = []
        with closing(stream):
            for count, sentence in enumerate(_sentences(stream), 1):
                body = f"{body} {sentence}".strip()
                problems += brief.problems(checker, f"{brief.opening} {body}", finished=False)
                problems += unsupported(sentence, [brief.opening, *facts])
                # Once every fact is covered, whatever the model might add is only a risk.
                if problems or count == most_sentences or not any(left_out(body, facts)):
                    break
        yield (
            body,
            problems or list(left_out(body, facts)) or ([] if body else [Violation("cut_off", "the reply is empty")]),
        )


def _sentences(pieces: Iterator[str]) -> Iterator[str]:
    text, done = "", 0
    for piece in pieces:
        text = (text + piece)[:MAX_CHARACTERS]
        finished = split_sentences(text)[:-1]
        yield from (" ".join(sentence.split()) for sentence in finished[done:])
        done = len(finished)
        if len(text) == MAX_CHARACTERS:
            break
    yield from (" ".join(sentence.split()) for sentence in split_sentences(text)[done:])
