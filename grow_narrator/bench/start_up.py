"""How soon the commands that need no model start, against a Python that only imports their libraries."""

import json
import sys
from functools import partial

from grow_narrator.bench.timing import NARRATOR, Bench, Figures, command_seconds, over_floor, scratch_home

_FOR_HELP = "import typer, typer.rich_utils"
_FOR_VERIFY = "import typer, pydantic, pydantic_settings, rapidfuzz, platformdirs"
_FOR_PLAIN = f"{_FOR_VERIFY}, jinja2"
_VERDICT = {"status": "finding", "crop": "tomato", "conditions": ["early_blight"], "confidence": 0.8}


def run(bench: Bench) -> Figures:
    text = bench.narrator.writer.write(bench.narrator.parse(_VERDICT), run_model=False).text
    with scratch_home(bench) as home:
        (file := home / "line").write_text(json.dumps({"verdict": _VERDICT, "text": text}))
        commands = {
            "help": (["--help"], _FOR_HELP),
            "verify": (["verify", str(file)], _FOR_VERIFY),
            "plain_narration": (["narrate", str(file), "--mode", "plain", "--json"], _FOR_PLAIN),
        }
        return {
            f"start_of_{name}": over_floor(
                partial(command_seconds, *NARRATOR, *arguments),
                partial(command_seconds, sys.executable, "-c", imports),
                bench.rounds,
            )
            for name, (arguments, imports) in commands.items()
        }
