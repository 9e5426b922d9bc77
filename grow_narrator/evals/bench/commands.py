"""Commands that need no model: how soon they start, and how they scale."""

import json
import sys
from functools import partial
from itertools import cycle, islice

from grow_narrator.evals.bench.timing import NARRATOR, Bench, Figures, command_seconds, over_floor, scratch_home
from grow_narrator.evals.narration.cases import all_verdicts

_FOR_HELP = "import typer, typer.rich_utils"
_FOR_VERIFY = "import typer, pydantic, pydantic_settings, rapidfuzz, platformdirs"
_FOR_PLAIN = f"{_FOR_VERIFY}, jinja2"


def bench_commands(bench: Bench) -> Figures:
    """The floor is a Python that only imports the libraries that the command needs."""
    narrator, figures = bench.narrator, {}
    lines = [
        json.dumps({"verdict": verdict.to_json(), "text": narrator.word(verdict, wait=False).text}) + "\n"
        for verdict in all_verdicts(narrator.catalogue)
    ]
    with scratch_home(bench) as home:
        counts = (1, 1000, 10_000) if bench.large else (1, 100, 1000)
        for count in counts:
            (home / str(count)).write_text("".join(islice(cycle(lines), count)))
        commands = {
            "verify": (*NARRATOR, "verify"),
            "plain_narration": (*NARRATOR, "narrate", "--mode", "plain", "--json"),
        }
        for name, command, imports in (
            ("help", (*NARRATOR, "--help"), _FOR_HELP),
            ("verify", (*commands["verify"], str(home / "1")), _FOR_VERIFY),
            ("plain_narration", (*commands["plain_narration"], str(home / "1")), _FOR_PLAIN),
        ):
            floor = partial(command_seconds, sys.executable, "-c", imports)
            figures[f"start_of_{name}"] = over_floor(partial(command_seconds, *command), floor, bench.rounds)
        for name, command in commands.items():
            figures[f"{name}_command_ms"] = {
                f"{count}_verdicts": round(1000 * command_seconds(*command, home / str(count))) for count in counts
            }
    return figures
