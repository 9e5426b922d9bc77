"""Reading the user's text files, and writing files whole or not at all."""

import json
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grow_narrator.verdicts.host.errors import InputError, SettingsError


def decode_text(content: bytes, source: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text", "Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    try:
        return decode_text(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}", "Check the path.") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}", "Correct that line.") from error


def parse_json(content: bytes, source: str) -> Any:
    try:
        return json.loads(decode_text(content, source), object_pairs_hook=_fields_once)
    except (ValueError, RecursionError) as error:
        detail = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        raise InputError(f"This is not valid JSON: {detail}", "Correct it there.") from error


def _fields_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The second of two statuses would silently win."""
    fields = {key.strip().lower(): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise InputError("A field is given twice", "Keep one of them.")
    return fields


@contextmanager
def written_whole(target: Path, shared_as: str | None = None) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` only if the block finishes.

    Writers that hold a lock name the scratch file with `shared_as`, so that each reuses what a killed one left.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f"{target.name}.{shared_as or secrets.token_hex(4)}.partial")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def saving(target: Path) -> Iterator[Path]:
    """`written_whole`, for a place that the user chose."""
    try:
        with written_whole(target) as scratch:
            yield scratch
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}", "Choose another place, or free some space."
        ) from error


def write_text(target: Path, text: str) -> None:
    with saving(target) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")
