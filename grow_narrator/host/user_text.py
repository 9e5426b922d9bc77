"""Reading the user's text: UTF-8, TOML and JSON."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grow_narrator.host.errors import InputError, SettingsError

MAX_TEXT_BYTES = 16_000_000
_NOT_A_SPACE = re.compile(r"\S")


def decode_text(content: bytes, source: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text", "Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}", "Check the path.") from error
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB", "Check that it is the right file."
        )
    return decode_text(content, str(path))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except RecursionError as error:
        raise SettingsError(f"{path} is nested too deeply", "Check that it is the right file.") from error
    except ValueError as error:  # The line itself is not quoted, since it may hold a password.
        raise SettingsError(
            f"{path} is not valid TOML: {error}", 'Correct that line. Text goes in straight quotes: tone = "brief"'
        ) from error


def with_lower_case_names(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object with its keys in lower case. A repeated key is refused, since the last would silently win."""
    fields: dict[str, Any] = {}
    for typed, value in pairs:
        if (name := typed.strip().lower()) in fields:
            raise InputError(f"{name[:60]!r} is given twice", "Keep one of them.")
        fields[name] = value
    return fields


_JSON = json.JSONDecoder(object_pairs_hook=with_lower_case_names)


def parse_json(content: bytes, source: str) -> Any:
    with _as_input_error():
        return _JSON.decode(decode_text(content, source))


def parse_json_sequence(content: bytes, source: str) -> list[tuple[int, Any]]:
    """Parse JSON values that follow one another, as jq prints them, into (first line number, value) pairs."""
    text, values, line, start, end = decode_text(content, source), [], 1, 0, 0
    with _as_input_error():
        while found := _NOT_A_SPACE.search(text, end):
            line, start = line + text.count("\n", start, found.start()), found.start()
            value, end = _JSON.raw_decode(text, start)
            values.append((line, value))
    return values


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in error.doc.strip() else ""
        near = " ".join(error.doc[max(error.pos - 20, 0) : error.pos + 20].split())
        raise InputError(
            f"This is not valid JSON: {error.msg} at {line}column {error.colno}, near {near!r}", "Correct it there."
        ) from error
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
        raise InputError(f"This is not valid JSON: {cause}", "Check that it is the right file.") from error
