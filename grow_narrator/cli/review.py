"""`narrator review`: mark episodes fine, a problem, or unsure."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from grow_narrator.cli import options
from grow_narrator.cli.options import open_tent
from grow_narrator.cli.terminal import choose, print_json, say
from grow_narrator.tent.labels import REVIEW_ANSWERS

if TYPE_CHECKING:
    from grow_narrator.tent.records import Episode, Record
    from grow_narrator.tent.tent import Tent


class Answer(StrEnum):
    fine = "fine"
    problem = "problem"
    unsure = "unsure"


def review(
    episode: Annotated[int | None, Argument(min=1, max=10**18, help="Leave it out to go through the queue.")] = None,
    answer: Annotated[Answer | None, Argument(case_sensitive=False, help="What it was.")] = None,
    camera: Annotated[str | None, Option(help="Only this camera's queue.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take back this episode's answer, or the latest.")] = False,
    as_json: options.Json = False,
) -> None:
    """Say whether an alert was right. The camera learns from it."""
    tent = open_tent()

    def tell(record: "Record", message: str) -> None:
        print_json(record.model_dump(mode="json")) if as_json else say(message)

    if undo:
        undone = tent.reviews.undo(episode)
        tell(undone, f"Took back episode {undone.id}'s answer.")
    elif episode and answer:
        outcome = tent.reviews.answer(episode, answer.value)
        tell(outcome, outcome.message)
    elif episode:
        _go_through(tent, [tent.history.episodes.get(episode)], as_json)
    else:
        _go_through(tent, tent.reviews.queue(tent.history.cameras.get(camera).id if camera else None), as_json)


def _go_through(tent: "Tent", queue: list["Episode"], as_json: bool) -> None:
    if not queue and not as_json:
        say("Nothing is waiting for review.")
    for waiting in queue:
        if as_json:
            print_json(waiting.model_dump(mode="json"))
            continue
        _show(tent, waiting)
        chosen: Any = choose("What was it?", REVIEW_ANSWERS | {"": "Skip"})
        if chosen:
            say(tent.reviews.answer(waiting.id, chosen).message)


def _show(tent: "Tent", episode: "Episode") -> None:
    from grow_narrator.cli.preview import show_stored

    say(f"Episode {episode.id}, {episode.camera}, from {episode.opened:%Y-%m-%d %H:%M}: {episode.summary}", "bold")
    for label, reading_id in (("Flagged", episode.reading_id), ("Usual", episode.usual_id)):
        if reading_id:
            show_stored(tent, reading_id, label)
