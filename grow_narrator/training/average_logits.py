"""Rebuilds the table that guided mode guesses from: python -m grow_narrator.training.average_logits"""

import json
import random
from collections import defaultdict
from statistics import mean

from grow_narrator.app.narrator import Narrator
from grow_narrator.evals.narration.cases import seeded_cases
from grow_narrator.narrator.backends.model_files import DEFAULT_MODEL
from grow_narrator.narrator.guided.decoding import guided_prompt
from grow_narrator.narrator.guided.forks import Fork, ForkFinder
from grow_narrator.narrator.guided.guessing import AVERAGE_LOGITS_FILE, fork_key

CASES = 3000
SAMPLES_PER_FORK = 24
"""The samples wanted for each fork. A case is run only if one of its forks has fewer than this."""


def random_path(finder: ForkFinder, chance: random.Random) -> list[Fork]:
    path = [finder.start]
    while path[-1].options:
        path.append(finder.take(path[-1], chance.randrange(len(path[-1].options))))
    return path[:-1]


def main() -> None:
    narrator, chance = Narrator(model=DEFAULT_MODEL), random.Random(0)
    model = narrator.language_model.llama()
    seen: dict[str, list[dict[str, float]]] = defaultdict(list)
    for case in seeded_cases(narrator.catalogue, CASES):
        brief = case.brief(narrator)
        path = random_path(ForkFinder(model.grammar_tokeniser, brief), chance)
        if any(len(seen[fork_key(fork)]) < SAMPLES_PER_FORK for fork in path):
            prompt = model.chat_tokens(guided_prompt(brief), reply_start=brief.opening)
            rows = model.logits_after(prompt + path[-1].written, [len(prompt) + len(fork.written) for fork in path])
            for fork, row in zip(path, rows, strict=True):
                logits = row[fork.options] - row[fork.options].mean()
                seen[fork_key(fork)].append(dict(zip(fork.words, logits.tolist(), strict=True)))
    lines = [
        f"{json.dumps(key)}: {json.dumps({word: round(mean(one[word] for one in runs), 1) for word in runs[0]})}"
        for key, runs in sorted(seen.items())
    ]
    AVERAGE_LOGITS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(f"{len(lines)} forks; wrote {AVERAGE_LOGITS_FILE.name}")


if __name__ == "__main__":
    main()
