"""`narrator verify`: check texts from any narrator."""

from typing import Annotated

from typer import Exit, Option

from grow_narrator.cli import options
from grow_narrator.cli.opening import open_narrator
from grow_narrator.cli.terminal import print_json


def verify(
    file: options.VerdictFile,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
) -> None:
    """Check lines of {"verdict", "text"} from any narrator. Exits 1 if any fails."""
    from grow_narrator.cli.json_input import read_entries
    from grow_narrator.host.errors import InputError

    narrator, all_ok = open_narrator(), True
    for entry in read_entries(file):
        try:
            text = entry.text("text")
            if text is None or "verdict" not in entry.fields():
                raise InputError('A line needs "verdict" and "text"', "Add the one that is missing.")
            line = narrator.verify(entry.verdict(), text, entry.text("ask")).to_json()
        except InputError as error:
            line = {
                "ok": False,
                "foreign": [],
                "problems": [f"bad_input: {error}"],
                "source": entry.source,
                "error": str(error),
            }
        all_ok &= line["ok"]
        print_json(line)
    raise Exit(0 if all_ok else 1)
