"""`narrator backup` and `narrator restore`. Neither reads the settings, so both work when those are broken."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from grow_narrator.cli.terminal import say
from grow_narrator.host.folders import home_folder


def backup(
    file: Annotated[str, Argument(help="A zip file to write, or a folder for one named by the time.")] = ".",
) -> None:
    """Save the whole home in one file, even while it runs. The file holds your passwords."""
    from grow_narrator.app.backup import back_up

    target = Path(file)
    if file.endswith("/") or target.is_dir():
        target /= f"grow-narrator-{datetime.now():%Y%m%d-%H%M%S}.zip"
    readings = back_up(home_folder(), target)
    say(f"Wrote {target}: {readings:,} readings, {target.stat().st_size / 1e6:,.1f} MB.")
    say("It holds your passwords, so keep it private.")


def restore(
    file: Annotated[Path, Argument(help="A file from `narrator backup`.", show_default=False)],
    replace: Annotated[bool, Option("--replace", help="Set aside what the home holds now, without asking.")] = False,
) -> None:
    """Bring a backup back. What the home holds now is set aside, and only if you agree."""
    from grow_narrator.app.backup import holds_data
    from grow_narrator.app.restore import restore_home

    home = home_folder()
    if not replace and sys.stdin.isatty() and holds_data(home):
        replace = confirm(f"{home} is not empty. Set what it holds aside, and restore?", err=True)
    aside = restore_home(file, home, replace=replace)
    say(f"Restored {home}.")
    if aside:
        say(f"What it held before is in {aside}. Delete that once you are satisfied.")
