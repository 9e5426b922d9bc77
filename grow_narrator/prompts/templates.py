"""Rendering the templates. Values are only ever data: none is parsed as a template."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grow_narrator.host.folders import cache_folder

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(values).strip()


def listing(items: Iterable[str], conjunction: str) -> str:
    """A list as it is said, such as "a, b or c"."""
    *rest, last = items
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


@cache
def _environment() -> "Environment":
    # Jinja is imported lazily, because commands such as `verify` render nothing.
    from pickle import UnpicklingError

    from jinja2 import Environment, FileSystemBytecodeCache, FileSystemLoader, StrictUndefined
    from jinja2.bccache import Bucket

    class CompiledTemplates(FileSystemBytecodeCache):
        """Compiling is the slowest part of a plain narration. The cache only saves time, so its errors are ignored."""

        def load_bytecode(self, bucket: Bucket) -> None:
            with suppress(OSError, ValueError, EOFError, UnpicklingError):
                super().load_bytecode(bucket)

        def dump_bytecode(self, bucket: Bucket) -> None:
            with suppress(OSError):
                Path(self.directory).mkdir(parents=True, exist_ok=True)
                super().dump_bytecode(bucket)

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=CompiledTemplates(str(cache_folder() / "templates")),
    )
    environment.filters["listing"] = listing
    environment.filters["upper_first"] = lambda text: text[:1].upper() + text[1:]
    return environment
