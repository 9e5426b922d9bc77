"""Rendering the templates. Values are only ever data: none is parsed as a template."""

from typing import Any


def render(template: str, /, **values: Any) -> str:
    from grow_narrator.prompts.templates import shared_environment  # `verify` has no need of Jinja.

    return shared_environment().get_template(f"{template}.j2").render(values).strip()
