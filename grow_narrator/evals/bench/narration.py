"""Guided narration against stock llama-cpp-python, on the same model file and threads."""

import random
import time
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any, NamedTuple, get_args

import numpy as np

from grow_narrator.evals.bench.timing import Bench, Figures, ms, scratch_home, seconds, side_by_side
from grow_narrator.evals.naive import naive_prompt
from grow_narrator.evals.narration.cases import QUESTIONS, Case, all_verdicts
from grow_narrator.narrator.grounding.wording import split_sentences
from grow_narrator.narrator.language.backends import Deadline
from grow_narrator.narrator.language.brief import Tone, write_brief
from grow_narrator.narrator.language.guided import guided_body
from grow_narrator.narrator.language.llama_model import load_llama
from grow_narrator.narrator.language.model_files import gguf_file
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.verdicts.host.errors import ModelError
from grow_narrator.verdicts.verdict import Status


class _Round(NamedTuple):
    text: str
    tokens: int
    our_first: float
    ours: float
    their_first: float
    theirs: float


class _Race:
    def __init__(self, narrator: Narrator) -> None:
        self._narrator = narrator
        self._stock = load_llama(gguf_file(narrator.settings.model), narrator.settings.threads)

    def run(self, cases: Sequence[Case]) -> list[_Round]:
        """The first case warms both sides up, and is left out."""
        return [self._round(case) for case in cases][1:]

    def _round(self, case: Case) -> _Round:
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
        return _Round(narration.text, tokens, ours[1] - ours[0], ours[-1] - ours[0], theirs[0], theirs[-1])


def _whole(rounds: Sequence[_Round]) -> dict[str, float]:
    return side_by_side([one.ours for one in rounds], [one.theirs for one in rounds])


def bench_narration(bench: Bench) -> Figures:
    """Each verdict is new to both sides."""
    narrator, tone = bench.narrator, bench.narrator.settings.tone
    findings = [verdict for verdict in all_verdicts(narrator.catalogue) if verdict.status == "finding"]
    verdicts = [
        findings[at] for at in np.linspace(0, len(findings) - 1, min(bench.rounds + 1, len(findings))).astype(int)
    ]
    rounds = _Race(narrator).run([Case(verdict, tone) for verdict in verdicts])
    briefs = [write_brief(verdict, narrator.catalogue, tone) for verdict in verdicts[1:]]
    bodies = [guided_body(narrator.authors.llama(), brief, Deadline(600)) for brief in briefs]
    spread = [len({len(split_sentences(body.text[:at] + " x")) for at in body.choices}) for body in bodies]
    checks = [
        seconds(partial(narrator.checker.check, verdict, one.text))
        for verdict, one in zip(verdicts[1:], rounds, strict=True)
    ]
    with scratch_home(bench):
        storing = Narrator(tone=tone)
        seen = [seconds(partial(storing.narrate, verdict)) for verdict in verdicts[1:] * 2][len(rounds) :]
    return {
        "narration": _whole(rounds),
        "first_words": side_by_side([one.our_first for one in rounds], [one.their_first for one in rounds]),
        "already_seen": side_by_side(seen, [one.theirs for one in rounds]),
        "model_part": {
            "median_tokens": median(one.tokens for one in rounds),
            "fewest_choices": min(len(body.choices) for body in bodies),
            "median_choices": median(len(body.choices) for body in bodies),
            "fewest_sentences_with_a_choice": min(spread),
        },
        "checker": {"ours_ms": ms(checks)},
    }


def bench_every_kind(bench: Bench) -> Figures:
    """How many times as fast, for each tone and status, and for answers. Statuses alternate, as they would in use."""
    race, chance, verdicts = _Race(bench.narrator), random.Random(0), all_verdicts(bench.narrator.catalogue)
    statuses, figures = get_args(Status), {}
    for tone in get_args(Tone):
        cases = [Case(verdicts[0], tone)]
        for _ in range(max(bench.rounds // 6, 1)):
            cases += [
                Case(chance.choice([one for one in verdicts if one.status == status]), tone) for status in statuses
            ]
        cases += [
            Case(chance.choice(verdicts), tone, ask) for ask in chance.sample(QUESTIONS[:14], min(bench.rounds, 5))
        ]
        kinds: dict[str, list[_Round]] = {}
        for case, one in zip(cases[1:], race.run(cases), strict=True):
            kinds.setdefault("answers" if case.ask else case.verdict.status, []).append(one)
        figures[f"ratios_in_{tone}_tone"] = {kind: _whole(rounds)["ratio"] for kind, rounds in kinds.items()}
    return figures
