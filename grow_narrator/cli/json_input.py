"""Reading JSON Lines, JSON objects one after another, or a JSON array, from a file or from stdin."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from grow_narrator.host.errors import InputError
from grow_narrator.host.user_text import MAX_TEXT_BYTES, parse_json, parse_json_sequence


@dataclass(frozen=True)
class Entry:
    source: str
    content: Any
    """The decoded JSON, or the InputError that it gave."""

    def fields(self) -> dict[str, Any]:
        if isinstance(self.content, InputError):
            raise self.content
        if not isinstance(self.content, dict):
            raise InputError("This is not a JSON object", 'Write one such as {"status": "healthy"}.')
        return self.content

    def verdict(self) -> Any:
        fields = self.fields()
        if "verdict" not in fields:
            return fields
        # Unknown fields are allowed beside the verdict, but silently ignoring these would change the line's meaning.
        if stray := fields.keys() & {"question", "status", "conditions"}:
            raise InputError(
                f"{', '.join(sorted(stray))}: no such field beside the verdict", 'A question goes in "ask".'
            )
        return fields["verdict"]

    def text(self, name: str) -> str | None:
        value = self.fields().get(name)
        if value is not None and not isinstance(value, str):
            raise InputError(f"{name}: this must be text", "Put it in quotes.")
        return value


def read_entries(file: str) -> Iterator[Entry]:
    name = "stdin" if file == "-" else file
    with ExitStack() as stack:
        try:
            entries = _entries(sys.stdin.buffer if file == "-" else stack.enter_context(Path(file).open("rb")), name)
            empty = InputError(f"{name} is empty", "Give it a verdict, or one on each line.")
            yield next(entries, Entry(name, empty))
            yield from entries
        except OSError as error:
            yield Entry(name, InputError(f"Cannot read {name}: {error.strerror}", "Check the path."))
        except InputError as error:
            yield Entry(name, error)


def _entries(stream: IO[bytes], name: str) -> Iterator[Entry]:
    for number, content in _values(stream, name):
        if isinstance(content, list):
            yield from (Entry(f"{name}[{index}]", item) for index, item in enumerate(content, 1))
        else:
            yield Entry(f"{name}:{number}", content)


def _values(stream: IO[bytes], name: str) -> Iterator[tuple[int, Any]]:
    """Yield (line number, value) as each line arrives.

    If the first line is not valid JSON by itself, the whole input is read as one document instead.
    """
    lines = _numbered_lines(stream, name)
    for number, line in lines:
        if isinstance(first := _parse(line, name), InputError):
            rest = _within_limit(stream.read(MAX_TEXT_BYTES + 1), name)
            yield from _document(b"\n" * (number - 1) + line + rest, name, number)
        else:
            yield number, first
            yield from ((number, _parse(line, name)) for number, line in lines)


def _document(document: bytes, name: str, first_line: int) -> list[tuple[int, Any]]:
    try:
        return parse_json_sequence(document, name)
    except InputError as error:
        lines = document.splitlines()
        if b"\0" in document or not any(line.startswith(b"{") and line.rstrip().endswith(b"}") for line in lines):
            return [(first_line, error)]
        # The input looks like JSON Lines with a broken first line, so parse each line separately.
        return [(number, _parse(line, name)) for number, line in enumerate(lines, 1) if line.strip()]


def _numbered_lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_TEXT_BYTES + 1), b""), 1):
        if _within_limit(line, name).decode("utf-8-sig", "replace").strip():
            yield number, line


def _within_limit(content: bytes, name: str) -> bytes:
    if len(content) > MAX_TEXT_BYTES:
        raise InputError(
            f"{name} has a line or document over the limit of {MAX_TEXT_BYTES // 10**6} MB",
            "Put one verdict on each line.",
        )
    return content


def _parse(content: bytes, name: str) -> Any:
    try:
        return parse_json(content, name)
    except InputError as error:
        return error
