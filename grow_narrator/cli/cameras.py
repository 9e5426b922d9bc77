"""`narrator camera`, and the commands that tell a camera something: `confirm`, `note` and `snooze`."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option, Typer

from grow_narrator.cli import options
from grow_narrator.cli.options import open_tent
from grow_narrator.cli.terminal import STATUS_STYLES, choose, print_json, say, warn
from grow_narrator.tent.labels import EPISODE_ANSWERS, EPISODE_QUESTION, SNOOZE_HOURS, SOURCES

if TYPE_CHECKING:
    from grow_narrator.tent.records import CameraStatus
    from grow_narrator.tent.tent import Tent

app = Typer(help="Add, change, list and remove cameras.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The camera's name.", show_default=False)]
CloseEpisode = Annotated[
    bool | None,
    Option("--close-episode/--keep-episode", show_default=False, help="Whether this also ends an open alert."),
]
Crop = Annotated[str | None, Option(help="What it looks at, such as cannabis or tomato.")]
Every = Annotated[float | None, Option(help="Minutes between frames. The default is 10.")]
Headers = Annotated[list[str] | None, Option("--header", help='Such as "Authorization: Bearer …". Can be repeated.')]
Rotation = Annotated[int | None, Option(help="Degrees clockwise: 0, 90, 180 or 270.")]
Region = Annotated[str | None, Option(help="The part to watch, as left,top,right,bottom from 0 to 1.")]


class NoteKind(StrEnum):
    """The events that `narrator note` can record."""

    trained = "trained"
    defoliated = "defoliated"
    flip = "flip"
    late_flower = "late-flower"
    harvest = "harvest"
    new_grow = "new-grow"
    moved = "moved"


@app.command()
def add(
    name: Name,
    source: Annotated[str, Argument(help=f"Give {SOURCES}.", show_default=False)],
    crop: Crop = None,
    every: Every = None,
    headers: Headers = None,
    rotation: Rotation = None,
    region: Region = None,
) -> None:
    """Add a camera, and try it. `narrator watch` or `narrator serve` then reads it."""
    camera, trial = open_tent().try_and_add_camera(name, source, **_fields(crop, every, headers, rotation, region))
    if trial.worked:
        say(f"Added {camera.name}. {trial.message}")
        say("Run `narrator watch`, and `narrator confirm` once the plants look well.")
    else:
        say(f"Added {camera.name}, but it gave no picture.", "yellow")
        warn(trial.message)
        warn("`narrator camera set --source` changes its source, and tries that.")


@app.command("set")
def change(
    name: Name,
    source: Annotated[str | None, Option(help=f"Give {SOURCES}.")] = None,
    rename: Annotated[str | None, Option(help="Its new name.")] = None,
    crop: Crop = None,
    every: Every = None,
    headers: Headers = None,
    rotation: Rotation = None,
    region: Region = None,
) -> None:
    """Change a camera. After a new rotation or region, it learns its normal again."""
    given = {key: value for key, value in (("source", source), ("name", rename)) if value is not None}
    tent = open_tent()
    camera = tent.change_camera(name, **given, **_fields(crop, every, headers, rotation, region))
    say(f"Changed {camera.name}.")
    if source or headers:
        trial = tent.pictures.trial(camera.settings)
        (say if trial.worked else warn)(trial.message)


@app.command()
def remove(name: Name) -> None:
    """Stop watching a camera. Its history is kept."""
    tent = open_tent()
    had_a_problem = tent.status(name).problem
    tent.remove_camera(name)
    say(f"Removed {name}. Its history is kept.")
    if had_a_problem:
        warn("It had an open alert, which nothing follows now. Look at those plants.")


@app.command("list")
def list_cameras(as_json: options.Json = False) -> None:
    """Show what each camera says now. What needs attention comes first."""
    statuses = open_tent().statuses()
    if not statuses:
        warn("There are no cameras yet. Add one with `narrator camera add NAME SOURCE`.")
    for status in statuses:
        if as_json:
            print_json(status.model_dump(mode="json"))
        else:
            _show(status)


@app.command()
def preview(name: Name, file: Annotated[Path, Argument(help="Where to save the JPEG.", show_default=False)]) -> None:
    """Save what a camera sees now, turned and cut as it is watched."""
    from grow_narrator.host.files import saving

    tent = open_tent()
    picture = tent.pictures.preview(tent.history.cameras.get(name).settings)
    with saving(file) as scratch:
        picture.save(scratch, "JPEG")


def confirm(name: Name, close_episode: CloseEpisode = None) -> None:
    """Say that a camera's plants look well now. Its latest frames become its baseline."""
    _tell(name, close_episode, lambda tent, closes: tent.confirm(name, closes_episode=closes))


def note(
    name: Name,
    what: Annotated[NoteKind | None, Argument(case_sensitive=False, show_default=False, help="What happened.")] = None,
    close_episode: CloseEpisode = None,
    undo: Annotated[bool, Option("--undo", help="Take back the latest note or confirmation.")] = False,
) -> None:
    """Record ordinary growing, so that it is not taken for illness."""
    kind: Any = what and ("trained" if what is NoteKind.defoliated else what.name)
    if undo:
        tent = open_tent()
        say(f"Took back: {tent.grower.undo_note(tent.history.cameras.get(name).id, kind).replace('_', ' ')}.")
        _show(tent.status(name))
    elif kind:
        _tell(name, close_episode, lambda tent, closes: tent.note(name, kind, closes_episode=closes))
    else:
        raise BadParameter(f"give --undo, or one of {', '.join(NoteKind)}", param_hint="WHAT")


def _tell(name: str, closes: bool | None, act: Callable[["Tent", bool], "CameraStatus"]) -> None:
    """Give a camera a note or a confirmation, first asking about any open episode if there is someone to ask."""
    tent = open_tent()
    if closes is None and sys.stdin.isatty() and (before := tent.status(name)).problem:
        _show(before)
        closes = choose(EPISODE_QUESTION, EPISODE_ANSWERS) == "yes"
    _show(status := act(tent, bool(closes)))
    if status.problem and closes:
        warn("That does not explain the alert, so it stays open. Answer it with `narrator review`.")
    elif status.problem:
        warn("Its alert stays open. Once the plants look well, run `narrator confirm` with --close-episode.")


def snooze(name: Name, hours: Annotated[float, Argument(help="0 ends a snooze.")] = SNOOZE_HOURS) -> None:
    """Hold a camera's alerts back for a while. It is still watched."""
    _show(open_tent().snooze(name, hours))


def _show(status: "CameraStatus") -> None:
    marks = [status.source, status.stage.replace("_", " "), "stale" if status.stale else None]
    marks += [f"snoozed until {status.snoozed_until:%a %H:%M}"] if status.snoozed_until else []
    say(f"{status.name}: {status.summary}", STATUS_STYLES.get(status.verdict.status, "bold"))
    say(" · ".join(filter(None, marks)), "dim")
    say(status.narration)


def _fields(
    crop: str | None, every: float | None, headers: list[str] | None, rotation: int | None, region: str | None
) -> dict[str, Any]:
    from grow_narrator.verdicts.region import Region

    fields = {
        "crop": crop,
        "every_minutes": every,
        "headers": headers and {key.strip(): value for key, _, value in (line.partition(":") for line in headers)},
        "rotation": rotation,
        "region": region and Region.from_text(region),
    }
    return {key: value for key, value in fields.items() if value is not None}
