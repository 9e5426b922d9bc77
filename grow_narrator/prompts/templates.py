"""Jinja's environment for the templates, with its filters and its cache."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from grow_narrator.host.folders import cache_folder
from grow_narrator.prompts.lists import listing


class _CompiledTemplates(FileSystemBytecodeCache):
    """Compiling the phrasings takes longer than all the rest of a plain narration. It is only ever a saving."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, ValueError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def shared_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_CompiledTemplates(str(cache_folder() / "templates")),
    )
    environment.filters["listing"] = lambda items, conjunction: listing(list(items), conjunction)
    environment.filters["upper_first"] = lambda text: text[:1].upper() + text[1:]
    return environment
