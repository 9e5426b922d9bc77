"""`narrator history`: list and export what is stored."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_tent
from grow_narrator.cli.terminal import STATUS_STYLES, print_json, say, warn

PAGE = 20


def history(
    camera: Annotated[str | None, Option(help="Only this camera.")] = None,
    limit: Annotated[
        int | None,
        Option(min=1, max=10**9, help=f"Only the latest so many. A listing shows {PAGE}, and an export all."),
    ] = None,
    episodes: Annotated[bool, Option("--episodes", help="List episodes instead of readings.")] = False,
    shadow: Annotated[bool, Option("--shadow", help="Add the untrusted classifier's records to an export.")] = False,
    export: Annotated[Path | None, Option(help="Write a .csv or .jsonl file.")] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_json: options.Json = False,
) -> None:
    """List or export the stored verdicts, oldest first."""
    from grow_narrator.host.errors import InputError
    from grow_narrator.host.files import saving
    from grow_narrator.tent.export import write_csv, write_json_lines

    tent = open_tent()
    camera_id = tent.history.cameras.get(camera, removed_too=True).id if camera else None
    is_export = bool(export or as_csv or as_json)
    if (shadow and not is_export) or (episodes and (export or as_csv or shadow)):
        raise InputError(
            "Those flags do not go together", "--shadow needs an export, and --episodes takes only --json."
        )
    if episodes:
        for episode in reversed(tent.history.episodes.latest(camera_id, limit if as_json else limit or PAGE)):
            if as_json:
                print_json(episode.model_dump(mode="json"))
            else:
                until = f"{episode.closed:%Y-%m-%d %H:%M}" if episode.closed else "open"
                say(
                    f"{episode.id:>4}  {episode.opened:%Y-%m-%d %H:%M} to {until}  {episode.camera}: {episode.summary}"
                    + (f"  ({episode.answer})" if episode.answer else "")
                )
        return
    lines = tent.history.readings.export(camera_id, limit, with_shadow=shadow)
    if export:
        is_csv = as_csv or export.suffix.lower() == ".csv"
        # CSV is written with a byte-order mark, without which Excel garbles accented letters.
        with (
            saving(export) as scratch,
            scratch.open("w", encoding="utf-8-sig" if is_csv else "utf-8", newline="") as file,
        ):
            if is_csv:
                write_csv(lines, file, shadow=shadow)
            else:
                write_json_lines(lines, file)
        warn(f"Wrote {export}.")
    elif as_csv:
        write_csv(lines, sys.stdout, shadow=shadow)
    elif as_json:
        write_json_lines(lines, sys.stdout)
    else:
        readings = tent.history.readings.page(camera_id, limit or PAGE)
        for reading in reversed(readings):
            line = f"{reading.id:>6}  {reading.time:%Y-%m-%d %H:%M}  {reading.verdict.camera or reading.source}"
            say(f"{line}: {reading.summary}", STATUS_STYLES.get(reading.verdict.status))
        if not readings:
            warn("The history is empty.")
