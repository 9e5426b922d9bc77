"""Reading the text files that hold one example to a line, under a [label]."""

from pathlib import Path

from grow_narrator.host.user_text import read_text

DATA = Path(__file__).parent / "data"


def labelled_lines(path: Path) -> list[tuple[str, str]]:
    examples, label = [], ""
    for line in read_text(path).splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            examples.append((line, label))
    return examples
