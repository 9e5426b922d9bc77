"""Guessing the model's choice at a fork, from its average logits there. A wrong guess costs only time."""

import json
import math
from functools import cache
from pathlib import Path

from grow_narrator.narrator.guided.forks import Fork

AVERAGE_LOGITS_FILE = Path(__file__).with_name("average_logits.json")
SPREAD = 0.5
"""How far, in logits, one brief typically moves the model from its average."""
UNKNOWN_SPREAD = 1.5


def fork_key(fork: Fork) -> str:
    return "|".join(sorted(fork.words))


@cache
def average_logits() -> dict[str, dict[str, float]]:
    by_fork: dict[str, dict[str, float]] = json.loads(AVERAGE_LOGITS_FILE.read_bytes())
    return by_fork


def guess(fork: Fork) -> tuple[int, float]:
    """The option that the model will probably take, and the chance that it does."""
    average = average_logits().get(fork_key(fork), {})
    scores = fork.logit_bias + [average.get(word, 0) for word in fork.words]
    second, first = sorted(scores)[-2:]
    return int(scores.argmax()), 1 / (1 + math.exp((second - first) / (SPREAD if average else UNKNOWN_SPREAD)))
