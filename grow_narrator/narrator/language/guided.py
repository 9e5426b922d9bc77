"""Guided mode: the model decodes inside the brief's grammar, and runs only where there is a choice."""

import random
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher, LLTokenizer

from grow_narrator.narrator.language.backends import Deadline, Message
from grow_narrator.narrator.language.brief import Brief
from grow_narrator.narrator.language.llama_model import LlamaModel
from grow_narrator.narrator.language.plain import content_words
from grow_narrator.prompts.loader import render
from grow_narrator.verdicts.host.errors import ModelError

TEMPERATURE = 0.8
"""Greedy decoding opens every narration the same way."""
REPEAT_PENALTY = 3.0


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
    tokeniser = model.grammar_tokeniser
    matcher = LLMatcher(tokeniser, LLMatcher.grammar_from_lark(brief.body.to_lark(lead=" ")), log_level=0)
    prompt = model.chat_tokens(guided_prompt(brief), reply_start=brief.opening)
    chance = random.Random(brief.seed)
    # Words that every rendering holds count as used, even before they come.
    fixed_words = set.intersection(*(set(content_words(brief.around(brief.body.walk(chance)))) for _ in range(12)))
    written: list[int] = []
    choices: list[int] = []
    while not matcher.is_stopped():
        deadline.remaining()
        tokens = matcher.compute_ff_tokens()
        options = [] if tokens else _whole_options(tokeniser, matcher)
        if len(options) > 1:
            text = tokeniser.decode_str(written)
            used = fixed_words.union(content_words(text))
            logits = model.logits_after(prompt + written)[options].astype(np.float64)
            logits -= [REPEAT_PENALTY * (tokeniser.decode_str([token]).strip().lower() in used) for token in options]
            if not np.isfinite(logits).all():
                raise ModelError("The model's output is not a number", "Replace the model file.")
            tokens = chance.choices(options, np.exp((logits - logits.max()) / TEMPERATURE).tolist())
            choices.append(len(text))
        tokens = tokens or options
        matcher.consume_tokens(tokens)
        written += tokens
    if matcher.is_error():
        raise ModelError(f"The grammar failed: {matcher.get_error().splitlines()[0]}", "Try another model.")
    return GuidedBody(tokeniser.decode_str(written).strip(), tuple(choices))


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
