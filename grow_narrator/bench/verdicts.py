"""Many verdicts through each interface. Plain mode is used, so that the model's time does not hide the other costs."""

import json
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import random_verdict
from grow_narrator.bench.servers import our_server, post
from grow_narrator.bench.timing import NARRATOR, Bench, Figures, command_seconds, ms, scratch_home, seconds


def _each_ms(work: Callable[[Any], object], lines: Sequence[Any]) -> float:
    return ms([sum(seconds(partial(work, line)) for line in lines)])


def run(bench: Bench) -> Figures:
    chance, figures = random.Random(0), {}
    with scratch_home(bench) as home, our_server("--mode", "plain") as (http, _):
        narrator = Narrator(mode="plain")
        for count in bench.sizes(10_000):
            verdicts = [random_verdict(narrator.catalogue, chance).to_json() for _ in range(count)]
            lines = [{"verdict": verdict, "text": narrator.narrate(verdict).text} for verdict in verdicts]
            (file := home / "lines").write_text("\n".join(map(json.dumps, lines)))
            fresh = Narrator(mode="plain")
            figures[f"narrate_{count}_verdicts_ms"] = {
                "command": ms([command_seconds(*NARRATOR, "narrate", file, "--mode", "plain", "--json")]),
                "python": _each_ms(fresh.narrate, verdicts),
                "rest_with_storing": _each_ms(partial(post, http, "/api/v1/verdicts"), verdicts),
            }
            figures[f"verify_{count}_verdicts_ms"] = {
                "command": ms([command_seconds(*NARRATOR, "verify", file)]),
                "python": _each_ms(partial(_verify, Narrator()), lines),
            }
    return figures


def _verify(narrator: Narrator, line: dict[str, Any]) -> None:
    narrator.verify(line["verdict"], line["text"])
