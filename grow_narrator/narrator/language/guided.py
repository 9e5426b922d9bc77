"""Guided mode: the model decodes inside the brief's grammar, and runs only where there is a choice."""

import random
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from grow_narrator.narrator.language.backends import Deadline, Message
from grow_narrator.narrator.language.brief import Brief
from grow_narrator.narrator.language.llama_model import LlamaModel
from grow_narrator.narrator.language.plain import content_words
from grow_narrator.prompts.loader import render
from grow_narrator.verdicts.host.errors import ModelError

TEMPERATURE = 0.8
"""Greedy decoding opens every narration the same way."""
REPEAT_PENALTY = 3.0
GUESSED_TOKENS = 4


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


@dataclass(frozen=True)
class _Fork:
    """A place where the grammar offers a choice."""

    matcher: LLMatcher
    written: list[int]
    options: list[int]
    lean: NDArray[np.float64]
    """What is known before the model runs: a penalty for repeats, and the noise that makes the pick a sample."""


class _Walk:
    def __init__(self, tokeniser: LLTokenizer, brief: Brief) -> None:
        self._tokeniser = tokeniser
        self._seed = brief.seed
        chance = random.Random(brief.seed)
        # Words that every rendering holds count as used, even before they come.
        self._fixed = set.intersection(*(set(content_words(brief.around(brief.body.walk(chance)))) for _ in range(12)))
        grammar = LLMatcher.grammar_from_lark(brief.body.to_lark(lead=" "))
        self.start = self._to_next_fork(LLMatcher(tokeniser, grammar, log_level=0), [])

    def take(self, fork: _Fork, option: int) -> _Fork:
        """The next fork, which has no options at the end of the text."""
        matcher = fork.matcher.deep_copy()
        matcher.consume_token(fork.options[option])
        return self._to_next_fork(matcher, [*fork.written, fork.options[option]])

    def _to_next_fork(self, matcher: LLMatcher, written: list[int]) -> _Fork:
        while not matcher.is_stopped():
            tokens = matcher.compute_ff_tokens()
            options = [] if tokens else _whole_options(self._tokeniser, matcher)
            if len(options) > 1:
                text = self._tokeniser.decode_str(written)
                used, chance = self._fixed.union(content_words(text)), random.Random(self._seed + text)
                repeats = [self._tokeniser.decode_str([token]).strip().lower() in used for token in options]
                # The largest of logit plus Gumbel noise is a fair draw from the softmax.
                noise = -np.log([chance.expovariate(1) + 1e-12 for _ in options])
                return _Fork(matcher, written, options, TEMPERATURE * noise - REPEAT_PENALTY * np.array(repeats))
            matcher.consume_tokens(tokens or options)
            written = written + (tokens or options)
        if matcher.is_error():
            raise ModelError(f"The grammar failed: {matcher.get_error().splitlines()[0]}", "Try another model.")
        return _Fork(matcher, written, [], np.zeros(0))


def guided_body(model: LlamaModel, brief: Brief, deadline: Deadline) -> GuidedBody:
    tokeniser = model.grammar_tokeniser
    prompt, walk = model.chat_tokens(guided_prompt(brief), reply_start=brief.opening), _Walk(tokeniser, brief)
    fork, choices = walk.start, []
    while fork.options:
        deadline.remaining()
        # Starting a run costs as much as ten tokens in it. So where the next fork is near, the model is also fed the
        # option that the noise favours, and that fork's logits are ready if the model does choose that way.
        ahead = [fork]
        while ahead[-1].options and len(ahead[-1].written) - len(fork.written) <= GUESSED_TOKENS:
            ahead.append(walk.take(ahead[-1], int(ahead[-1].lean.argmax())))
        rows = model.logits_after(prompt + ahead[-2].written, [len(prompt) + len(one.written) for one in ahead[:-1]])
        for here, guessed, row in zip(ahead, ahead[1:], rows, strict=False):
            scores = row[here.options] + here.lean
            if not np.isfinite(scores).all():
                raise ModelError("The model's output is not a number", "Replace the model file.")
            choices.append(len(tokeniser.decode_str(here.written)))
            fork = guessed if scores.argmax() == here.lean.argmax() else walk.take(here, int(scores.argmax()))
            if fork is not guessed:
                break
    return GuidedBody(tokeniser.decode_str(fork.written).strip(), tuple(choices))


def _whole_options(tokeniser: LLTokenizer, matcher: LLMatcher) -> list[int]:
    """The allowed tokens, less those that only split another (" The" + "n"), which would be no real choice."""
    allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8)).tolist()
    pieces = {tokeniser.decode_bytes([token]): token for token in allowed}
    space = tokeniser.greedy_tokenize(" ")

    def is_a_word_of_its_own(piece: bytes) -> bool:
        return piece[-1:].isalpha() and matcher.validate_tokens([pieces[piece], *space]) > 1

    return [
        token
        for piece, token in pieces.items()
        if not any(other != piece and other.startswith(piece) for other in pieces) or is_a_word_of_its_own(piece)
    ]
