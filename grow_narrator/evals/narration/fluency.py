"""Whether the model's choices of phrasing read better than random ones, as judged by a larger model."""

import random
import statistics

import numpy as np

from grow_narrator.app.narrator import Narrator
from grow_narrator.evals.narration.suite import SuiteRun
from grow_narrator.narrator.backends.llama_model import load_llama
from grow_narrator.narrator.backends.model_files import gguf_file
from grow_narrator.narrator.plain import repeated_words


def against_random_walks(run: SuiteRun, narrator: Narrator, judge_model: str) -> dict[str, float]:
    judge = load_llama(gguf_file(judge_model), narrator.settings.threads, logits_all=True)

    def log_perplexity(text: str) -> float:
        tokens = judge.tokenize(text.encode(), add_bos=False)
        judge.reset()
        judge.eval(tokens)
        return -float(
            judge.logits_to_logprobs(judge.scores[: len(tokens) - 1])[np.arange(len(tokens) - 1), tokens[1:]].mean()
        )

    chance, walks = random.Random(0), []
    for one in run.results:
        brief = one.case.brief(narrator)
        walks.append(brief.full_text(brief.body.sample(chance)))
    figures = {}
    for name, texts in (("model", [one.narration.text for one in run.results]), ("random_walk", walks)):
        figures[f"perplexity_{name}"] = round(float(np.exp(statistics.mean(map(log_perplexity, texts)))), 2)
        figures[f"repeated_words_{name}"] = round(statistics.mean(map(repeated_words, texts)), 3)
    return figures
