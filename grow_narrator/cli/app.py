"""The `narrator` command. Only the command that is named gets loaded, and it imports what it needs when it runs."""

from importlib import import_module

import typer

_PANELS = {
    "Photos and verdicts": {
        "demo": "demo.demo",
        "check": "check.check",
        "walk": "walk.walk",
        "guide": "questions.guide",
        "narrate": "verdicts.narrate",
        "verify": "verdicts.verify",
    },
    "The tent": {
        "tui": "serve.tui",
        "serve": "serve.serve",
        "watch": "watch.watch",
        "replay": "watch.replay",
        "confirm": "cameras.confirm",
        "note": "cameras.note",
        "snooze": "cameras.snooze",
        "review": "review.review",
        "history": "history.history",
        "ask": "questions.ask",
        "camera": "cameras.app",
        "alerts": "alerts.app",
        "backup": "backup.backup",
        "restore": "backup.restore",
        "service": "machine.app",
    },
    "Models and measuring": {
        "doctor": "machine.doctor",
        "schema": "verdicts.schema",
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
