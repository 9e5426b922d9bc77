"""Rendering the templates. Values are only ever data: none is parsed as a template."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from grow_narrator.verdicts.host.folders import cache_folder


def listing(items: list[str], conjunction: str) -> str:
    *rest, last = items
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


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
def _environment() -> Environment:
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


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(values).strip()
