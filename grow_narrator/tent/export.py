"""The history as JSON Lines or as a spreadsheet."""

import csv
import json
import sqlite3
from collections.abc import Iterable
from typing import Any, TextIO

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


def as_line(row: sqlite3.Row, *, shadow: bool = False) -> dict[str, Any]:
    """The verdict exactly as it was stored."""
    line = {
        "id": row["id"],
        "time": row["time"],
        "source": row["source"],
        "verdict": json.loads(row["verdict"]),
        "narration": json.loads(row["narration"] or "null"),
        "episode": row["episode"],
    }
    return line | ({"shadow": json.loads(row["shadow"] or "null")} if shadow else {})


def write_csv(lines: Iterable[dict[str, Any]], file: TextIO, *, shadow: bool = False) -> None:
    columns = [*_COLUMNS, *["shadow"] * shadow]
    table = csv.writer(file)
    table.writerow(columns)
    for line in lines:
        fields = line["verdict"] | line | {"narration": (line["narration"] or {}).get("text")}
        table.writerow([_as_text(fields.get(column)) for column in columns])


def _as_text(value: Any) -> str:
    """A spreadsheet would run a camera called "=1+1" as a formula."""
    text = "" if value is None else " ".join(value) if isinstance(value, list | dict) else str(value)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r") else text
