"""Guided mode: the model decodes inside the brief's grammar, and runs only where there is a choice."""

from dataclasses import dataclass

import numpy as np

from grow_narrator.host.errors import DamagedModelError
from grow_narrator.narrator.backends.interface import Deadline, Message
from grow_narrator.narrator.backends.llama_model import LlamaModel
from grow_narrator.narrator.brief import Brief
from grow_narrator.narrator.guided.forks import Fork, ForkFinder
from grow_narrator.narrator.guided.guessing import guess
from grow_narrator.prompts.templates import render

RUN_COSTS_TOKENS = 7
"""The fixed cost of one run of the model, as the number of extra tokens that would take as long."""


@dataclass(frozen=True)
class GuidedBody:
    text: str
    choices: tuple[int, ...]
    """Where in the text the model chose between phrasings."""


def guided_prompt(brief: Brief) -> list[Message]:
    return [
        Message(role="system", content=render("models/guided_system", tone=brief.tone)),
        Message(role="user", content=render("models/guided_brief", b=brief.facts)),
    ]


def guided_body(model: LlamaModel, brief: Brief, deadline: Deadline) -> GuidedBody:
    """Let the model choose an option at each fork in the brief's grammar.

    Several forks are scored in one run by guessing the choices ahead. A wrong guess is discarded with all that follows
    it, so guessing never changes the text.
    """
    tokeniser = model.grammar_tokeniser
    prompt, finder = model.chat_tokens(guided_prompt(brief), reply_start=brief.opening), ForkFinder(tokeniser, brief)
    fork, choices = finder.start, []
    while fork.options:
        deadline.remaining()
        ahead = _worth_feeding(finder, fork)
        rows = model.logits_after(prompt + ahead[-1][0].written, [len(prompt) + len(one.written) for one, _ in ahead])
        for (here, guessed), row in zip(ahead, rows, strict=True):
            scores = row[here.options] + here.logit_bias
            if not np.isfinite(scores).all():
                raise DamagedModelError("The model's output is not a number", "Replace the model file.")
            choices.append(len(tokeniser.decode_str(here.written)))
            chosen = int(scores.argmax())
            if chosen != guessed or here is ahead[-1][0]:
                fork = finder.take(here, chosen)
                break
    return GuidedBody(tokeniser.decode_str(fork.written).strip(), tuple(choices))


def _worth_feeding(finder: ForkFinder, fork: Fork) -> list[tuple[Fork, int]]:
    """The forks to score in the next run, each with its guessed option.

    They follow the likeliest path for as long as the chance of saving a run outweighs the tokens that may be wasted.
    """
    ahead, chance = [], 1.0
    while True:
        option, sure = guess(fork)
        ahead.append((fork, option))
        following, chance = finder.take(fork, option), chance * sure
        wasted = (1 - chance) * (len(following.written) - len(fork.written))
        if not following.options or wasted >= chance * RUN_COSTS_TOKENS:
            return ahead
        fork = following
