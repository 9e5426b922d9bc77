"""Rendering the templates. Values are only ever data: none is parsed as a template."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def listing(items: list[str], conjunction: str) -> str:
    *rest, last = items
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["listing"] = lambda items, conjunction: listing(list(items), conjunction)
    environment.filters["upper_first"] = lambda text: text[:1].upper() + text[1:]
    return environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(f"{template}.j2").render(values).strip()
