"""Reading JSON Lines, one JSON object or a JSON array, from a file or from stdin."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from grow_narrator.verdicts.host.errors import InputError
from grow_narrator.verdicts.host.files import parse_json

MAX_DOCUMENT_BYTES = 16_000_000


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
        # Other tools add their own fields to a line, but these would be misread if they were passed over.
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
    """Lines are answered as they arrive, unless the first is only the start of a longer document."""
    lines = _numbered_lines(stream, name)
    for number, line in lines:
        first = _parse(line, name)
        if not isinstance(first, InputError):
            yield from _spread(first, name, number)
            for number, line in lines:
                yield from _spread(_parse(line, name), name, number)
            return
        document = b"\n" * (number - 1) + line + _within_limit(stream.read(MAX_DOCUMENT_BYTES + 1), name)
        whole = _parse(document, name)
        starts = [text for text in document.splitlines() if text.startswith(b"{") and text.rstrip().endswith(b"}")]
        if isinstance(whole, InputError) and starts and b"\0" not in document:
            # JSON Lines whose first line is broken.
            for number, line in enumerate(document.splitlines(), 1):
                yield from _spread(_parse(line, name), name, number) if line.strip() else ()
        else:
            yield from _spread(whole, name, number)


def _numbered_lines(stream: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_DOCUMENT_BYTES + 1), b""), 1):
        if _within_limit(line, name).decode("utf-8-sig", "replace").strip():
            yield number, line


def _within_limit(content: bytes, name: str) -> bytes:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{name} has a line or document over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB",
            "Put one verdict on each line.",
        )
    return content


def _spread(content: Any, name: str, line: int) -> Iterator[Entry]:
    if isinstance(content, list):
        yield from (Entry(f"{name}[{index}]", item) for index, item in enumerate(content, 1))
    else:
        yield Entry(f"{name}:{line}", content)


def _parse(content: bytes, name: str) -> Any:
    try:
        return parse_json(content, name)
    except InputError as error:
        return error
