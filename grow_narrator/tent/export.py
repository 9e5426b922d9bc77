"""The history as JSON Lines or as a spreadsheet."""

import csv
import json
from collections.abc import Iterable
from typing import Any, TextIO

from grow_narrator.tent.store.readings import ExportedReading

_COLUMNS = (
    "id",
    "time",
    "camera",
    "status",
    "crop",
    "conditions",
    "changes",
    "reason",
    "episode",
    "narration",
    "source",
)


def write_json_lines(lines: Iterable[ExportedReading], file: TextIO) -> None:
    file.writelines(f"{json.dumps(line)}\n" for line in lines)


def write_csv(lines: Iterable[ExportedReading], file: TextIO, *, shadow: bool = False) -> None:
    columns = [*_COLUMNS, "shadow"] if shadow else _COLUMNS
    table = csv.writer(file)
    table.writerow(columns)
    for line in lines:
        fields = {**line["verdict"], **line, "narration": (line["narration"] or {}).get("text")}
        table.writerow([_as_text(fields.get(column)) for column in columns])


def _as_text(value: Any) -> str:
    """A cell's text, escaped so that a spreadsheet does not run a camera name such as "=1+1" as a formula."""
    if value is None:
        return ""
    text = " ".join(value) if isinstance(value, list | dict) else str(value)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r") else text
