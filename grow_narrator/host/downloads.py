"""Fetching a model once. Whatever is already on disk is used without touching the network."""

import hashlib
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from grow_narrator.host.errors import DamagedModelError, ModelError
from grow_narrator.host.files import written_whole
from grow_narrator.host.folders import cache_folder

Loaded = TypeVar("Loaded")

PROGRESS: dict[str, tuple[int, int]] = {}
"""Bytes received and expected, of each repository's latest download in this process."""

log = logging.getLogger(__name__)


def model_path(name: str) -> Path:
    return cache_folder() / "models" / name.replace("/", "--")


def loaded_or_remade(load: Callable[[bool], Loaded]) -> Loaded:
    """Return `load(False)`, or if the cached file is damaged, `load(True)`, which must make that file again.

    The old file stays until the new one is complete, so a failed attempt loses nothing.
    """
    try:
        return load(False)
    except DamagedModelError as damage:
        try:
            return load(True)
        except ModelError:
            raise damage from None


def prepared_once(target: Path, prepare: Callable[[Path], object], again: bool = False) -> Path:
    """Return `target`, first making it with `prepare` if no process has done so yet."""
    if target.is_file() and not again:
        return target
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if again or not target.is_file():
                with written_whole(target, shared_as="locked") as scratch:
                    prepare(scratch)
    except OSError as error:
        raise ModelError(
            f"Cannot write {target}: {error.strerror or error}",
            "Free some space, or point NARRATOR_CACHE_DIR at a writable folder.",
        ) from error
    return target


def hub_file(repository: str, filename: str, again: bool = False) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        # hf_hub_download would ask the hub about a file that it already holds.
        cached = try_to_load_from_cache(repository, filename)
        if isinstance(cached, str) and not again:
            if _is_as_published(Path(cached)):
                return Path(cached)
            log.warning("%s has changed since it was downloaded.", cached)
            again = True
        log.info("Downloading %s from %s (once)", filename, repository)
        return Path(hf_hub_download(repository, filename, force_download=again, tqdm_class=_reporting_bar(repository)))
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        raise ModelError(
            f"Cannot download {filename} from {repository} ({type(error).__name__})",
            "Check the name, and connect to the internet for this one run.",
        ) from error


def _is_as_published(download: Path) -> bool:
    """Whether a download still matches the checksum that the hub's cache uses as its file name.

    That is SHA-256, or git's SHA-1 for small files. A disk without links keeps no such name, so its files pass.
    """
    name = download.resolve().name
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
        return True
    start = hashlib.sha256() if len(name) == 64 else hashlib.sha1(b"blob %d\0" % download.stat().st_size)
    with download.open("rb") as file:
        return hashlib.file_digest(file, lambda: start).hexdigest() == name


def read_hub_file(repository: str, filename: str, read: Callable[[Path], Loaded]) -> Loaded:
    """Return what `read` makes of a hub file. If `read` fails, the file is downloaded again, once."""

    def load(again: bool) -> Loaded:
        path = hub_file(repository, filename, again)
        try:
            return read(path)
        except Exception as error:  # safetensors' errors share no narrower base class with json's.
            raise DamagedModelError(f"{path} is damaged", "Connect to the internet for one run.") from error

    return loaded_or_remade(load)


def _reporting_bar(repository: str) -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            self.received = options.get("initial") or 0
            super().__init__(*arguments, **options | {"disable": None})  # Drawn only on a terminal.

        def update(self, n: float = 1) -> None:
            self.received += n
            PROGRESS[repository] = int(self.received), int(self.total or 0)
            super().update(n)

    return Bar


def hub_file_copy(repository: str, filename: str, again: bool = False) -> Path:
    """A hub file kept beside the converted models, so that one folder holds all that a device needs."""
    import shutil

    return prepared_once(
        model_path(f"{repository}/{filename}"),
        lambda scratch: shutil.copyfile(hub_file(repository, filename), scratch),
        again,
    )
