"""The `narrator` command. Each command imports what it needs, so that `--help` starts quickly."""

import logging
import sys

import typer

from grow_narrator.cli import check, demo, guide, measure, narrate, pack
from grow_narrator.cli.terminal import warn

app = typer.Typer(
    help="Photo in, true words out: a plant-camera assistant that says only what its classifiers found.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    check.check,
    narrate.narrate,
    narrate.verify,
    guide.guide,
    narrate.schema,
    measure.bench,
):
    app.command()(command)
app.command("eval")(measure.evaluate)
app.add_typer(pack.app, name="pack")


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
