"""The `narrator` command. Each command imports what it needs, so that `--help` starts quickly."""

import logging
import sys
from typing import Any

import typer

from grow_narrator.cli import cameras, check, demo, guide, history, measure, narrate, pack, review, serve, walk, watch
from grow_narrator.cli.terminal import warn

app = typer.Typer(
    help="Photo in, true words out: a plant-camera assistant that says only what its classifiers found.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS: dict[str, list[Any]] = {
    "Photos and verdicts": [demo.demo, check.check, walk.walk, guide.guide, narrate.narrate, narrate.verify],
    "The tent": [
        serve.tui,
        serve.serve,
        watch.watch,
        watch.replay,
        cameras.confirm,
        cameras.note,
        cameras.snooze,
        review.review,
        history.history,
        history.ask,
    ],
    "Models and measuring": [narrate.schema, measure.bench],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.command("eval", rich_help_panel="Models and measuring")(measure.evaluate)
app.add_typer(cameras.app, name="camera", rich_help_panel="The tent")
app.add_typer(pack.app, name="pack", rich_help_panel="Models and measuring")


def main() -> None:
    log = logging.getLogger("grow_narrator")
    log.setLevel(logging.INFO)
    log.addHandler(logging.StreamHandler())
    try:
        app()
    except Exception as error:
        from grow_narrator.verdicts.host.errors import NarratorError

        if not isinstance(error, NarratorError):
            raise
        warn(str(error))
        sys.exit(2)
