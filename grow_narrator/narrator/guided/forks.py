"""A brief's grammar in one model's tokens: fixed spans, and the forks between them."""

import random
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from grow_narrator.host.errors import ModelError
from grow_narrator.narrator.brief import Brief
from grow_narrator.narrator.plain import content_words

TEMPERATURE = 0.8
"""Choices are sampled, since greedy decoding would open every narration the same way."""

REPEAT_PENALTY = 3.0


@dataclass(frozen=True)
class Fork:
    """A place where the grammar offers a choice."""

    matcher: LLMatcher
    written: list[int]
    options: list[int]
    words: list[str]
    """The options as text."""
    logit_bias: NDArray[np.float64]
    """A bias added to each option's logit: a penalty for repeats, and noise that makes the best score a sample."""


class ForkFinder:
    """Steps through a brief's grammar from one fork to the next, filling in the fixed text between them."""

    def __init__(self, tokeniser: LLTokenizer, brief: Brief) -> None:
        self._tokeniser = tokeniser
        self._seed = brief.seed
        chance = random.Random(brief.seed)
        # Words that every rendering holds count as used, even before they come.
        self._fixed = set.intersection(
            *(set(content_words(brief.full_text(brief.body.sample(chance)))) for _ in range(12))
        )
        grammar = LLMatcher.grammar_from_lark(brief.body.to_lark(lead=" "))
        self.start = self._to_next_fork(LLMatcher(tokeniser, grammar, log_level=0), [])

    def take(self, fork: Fork, option: int) -> Fork:
        """The fork that follows choosing `option`. At the end of the text, that fork has no options."""
        matcher = fork.matcher.deep_copy()
        matcher.consume_token(fork.options[option])
        return self._to_next_fork(matcher, [*fork.written, fork.options[option]])

    def _to_next_fork(self, matcher: LLMatcher, written: list[int]) -> Fork:
        while not matcher.is_stopped():
            tokens = matcher.compute_ff_tokens()
            options = [] if tokens else _whole_options(self._tokeniser, matcher)
            if len(options) > 1:
                text = self._tokeniser.decode_str(written)
                used, chance = self._fixed.union(content_words(text)), random.Random(self._seed + text)
                words = [self._tokeniser.decode_str([token]) for token in options]
                repeats = [word.strip().lower() in used for word in words]
                # The largest of logit plus Gumbel noise is a fair draw from the softmax.
                noise = -np.log([chance.expovariate(1) + 1e-12 for _ in options])
                return Fork(matcher, written, options, words, TEMPERATURE * noise - REPEAT_PENALTY * np.array(repeats))
            matcher.consume_tokens(tokens or options)
            written = written + (tokens or options)
        if matcher.is_error():
            raise ModelError(f"The grammar failed: {matcher.get_error().splitlines()[0]}", "Try another model.")
        return Fork(matcher, written, [], [], np.zeros(0))


def _whole_options(tokeniser: LLTokenizer, matcher: LLMatcher) -> list[int]:
    """The allowed tokens, except those that are only the start of another (" The" for " Then"), and so no choice."""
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
