"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grow_narrator.host.errors import InputError


@contextmanager
def written_whole(target: Path, shared_as: str | None = None) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` only if the block finishes.

    A caller that holds a lock can fix the scratch file's name with `shared_as`, so that a file left by a killed process
    is overwritten and none pile up.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f"{target.name}.{shared_as or secrets.token_hex(4)}.partial")
    try:
        yield scratch
        with scratch.open("rb") as file:
            os.fsync(file.fileno())  # Without this, a power cut could leave `target` empty.
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def saving(target: Path) -> Iterator[Path]:
    """Like `written_whole`, for a path that the user chose. Symbolic links and file permissions are preserved."""
    try:
        if target.exists() and not target.is_file():
            yield target  # A pipe, or a device such as /dev/null, must not be replaced.
            return
        with written_whole(Path(os.path.realpath(target))) as scratch:
            scratch.touch()
            with suppress(OSError):
                shutil.copymode(target, scratch)
            yield scratch
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}", "Choose another place, or free some space."
        ) from error


def write_text(target: Path, text: str) -> None:
    with saving(target) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace")
