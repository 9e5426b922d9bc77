"""The `narrator` command. Only the command that is named gets loaded, and it imports what it needs when it runs."""

import gc
import io
import logging
import os
import sys
from importlib import import_module

import typer

from grow_narrator.cli.terminal import warn
from grow_narrator.verdicts.host.errors import NarratorError
from grow_narrator.verdicts.host.npu import big_cores, is_rk3588

_PANELS = {
    "Photos and verdicts": {
        "demo": "demo.demo",
        "check": "check.check",
        "walk": "walk.walk",
        "guide": "guide.guide",
        "narrate": "narrate.narrate",
        "verify": "verify.verify",
    },
    "The tent": {
        "tui": "tui.tui",
        "serve": "serve.serve",
        "watch": "watch.watch",
        "replay": "replay.replay",
        "confirm": "cameras.confirm",
        "note": "cameras.note",
        "snooze": "cameras.snooze",
        "review": "review.review",
        "history": "history.history",
        "ask": "ask.ask",
        "camera": "cameras.app",
        "service": "service.app",
    },
    "Models and measuring": {
        "doctor": "doctor.doctor",
        "schema": "schema.schema",
        "eval": "evaluate.evaluate",
        "bench": "bench.bench",
        "pack": "pack.app",
    },
}


def build_app(wanted: str | None = None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def narrator() -> None:
        """Photo in, true words out: a plant-camera assistant that says only what its classifiers found."""

    commands = [(panel, name, path) for panel, entries in _PANELS.items() for name, path in entries.items()]
    for panel, name, path in [entry for entry in commands if entry[1] == wanted] or commands:
        module, _, attribute = path.partition(".")
        command = getattr(import_module(f"grow_narrator.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    return app


def main() -> None:
    # Starting up makes many objects and no garbage, and collecting at Python's usual pace is a tenth of its time.
    gc.set_threshold(50_000, 10, 10)
    log = logging.getLogger("grow_narrator")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    # One little core among llama.cpp's threads would hold the big ones to its pace.
    if is_rk3588() and (cores := big_cores()):
        os.sched_setaffinity(0, cores)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that is not UTF-8 still gets its answer.
    try:
        build_app(next(iter(sys.argv[1:]), None))()
    except NarratorError as error:
        warn(str(error))
        sys.exit(2)
    except (OSError, MemoryError) as error:  # Such as output that was sent to a full disk.
        warn(f"Cannot go on: {str(error) or 'out of memory'}. Check the paths, the free space and the memory.")
        os._exit(2)  # A usual exit would try the failed output again.
    finally:
        gc.freeze()  # Spares the last collection, of objects that are about to go anyway.
