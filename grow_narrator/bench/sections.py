"""Running one section in a process of its own, so that it meets no model or memory that another left behind."""

from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from typing import Any

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.timing import Bench, Figures


def run_section(name: str, settings: dict[str, Any], **options: Any) -> Figures:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_run, name, settings, options).result()


def _run(name: str, settings: dict[str, Any], options: dict[str, Any]) -> Figures:
    figures: Figures = import_module(f"{__package__}.{name}").run(Bench(Narrator(cache=False, **settings), **options))
    return figures
