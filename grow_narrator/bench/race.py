"""Timing guided mode ("ours") against stock llama-cpp-python ("theirs"), on the same model file and threads."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.timing import side_by_side
from grow_narrator.evals.narration.cases import Case
from grow_narrator.evals.narration.suite import naive_prompt
from grow_narrator.host.errors import ModelError
from grow_narrator.narrator.backends.llama_model import load_llama
from grow_narrator.narrator.backends.model_files import gguf_file


class Round(NamedTuple):
    """One case's narration, and each side's seconds to its first words and to its whole reply."""

    text: str
    tokens: int
    our_first: float
    ours: float
    their_first: float
    theirs: float


class Race:
    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self._stock = load_llama(gguf_file(narrator.settings.model), narrator.settings.threads)

    def run(self, cases: Sequence[Case]) -> list[Round]:
        """The first case warms both sides up, and is left out."""
        return [self._round(case) for case in cases][1:]

    def _round(self, case: Case) -> Round:
        ours = [time.perf_counter()]
        narration = self._narrator.narrate(
            case.verdict, case.ask, lambda _: ours.append(time.perf_counter()), case.tone
        )
        ours.append(time.perf_counter())
        if narration.fallback:
            raise ModelError(f"Guided mode did not run: {narration.fallback}", "Nothing was timed.")
        tokens = len(self._stock.tokenize(narration.text.encode(), add_bos=False))
        messages: Any = naive_prompt(case.verdict, self._narrator.catalogue, case.ask)
        started = time.perf_counter()
        # Barring the end token holds the reply to the same length as ours.
        chunks: Any = self._stock.create_chat_completion(
            messages, max_tokens=tokens, stream=True, logit_bias={self._stock.token_eos(): -1e9}
        )
        theirs = [time.perf_counter() - started for chunk in chunks if chunk["choices"][0]["delta"].get("content")]
        return Round(narration.text, tokens, ours[1] - ours[0], ours[-1] - ours[0], theirs[0], theirs[-1])


def whole_replies(rounds: Sequence[Round]) -> dict[str, float]:
    return side_by_side([one.ours for one in rounds], [one.theirs for one in rounds])
