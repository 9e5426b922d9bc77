"""How the default model leans at each fork on average. This only decides what is fed ahead, and so only the speed."""

import json
import math
from functools import cache
from pathlib import Path

from grow_narrator.narrator.guided.forks import Fork

HABITS_FILE = Path(__file__).with_name("average_logits.json")
SPREAD = 0.5
"""How far, in logits, one brief typically moves the model from its habit."""
UNKNOWN_SPREAD = 1.5


def habit_key(fork: Fork) -> str:
    return "|".join(sorted(fork.words))


@cache
def known_habits() -> dict[str, dict[str, float]]:
    habits: dict[str, dict[str, float]] = json.loads(HABITS_FILE.read_bytes())
    return habits


def guess(fork: Fork) -> tuple[int, float]:
    """The option that the model will probably take, and the chance that it does."""
    habit = known_habits().get(habit_key(fork), {})
    scores = fork.lean + [habit.get(word, 0) for word in fork.words]
    second, first = sorted(scores)[-2:]
    return int(scores.argmax()), 1 / (1 + math.exp((second - first) / (SPREAD if habit else UNKNOWN_SPREAD)))
