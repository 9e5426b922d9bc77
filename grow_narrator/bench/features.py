"""What a grower does from day to day, through each interface: in a new home, and in one after five years."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import A_WEEK, FIVE_YEARS, confirmed_camera, lengthen_history
from grow_narrator.bench.servers import OPENAI_CHAT, get, our_server, post, user_turn
from grow_narrator.bench.timing import (
    NARRATOR,
    Bench,
    Figures,
    cold_and_warm_ms,
    command_seconds,
    median_ms,
    ms,
    scratch_home,
)
from grow_narrator.chat.replies import Chat
from grow_narrator.chat.state import Turn
from grow_narrator.guide.pages import Guide
from grow_narrator.tent.tent import Tent
from grow_narrator.verdicts.walk_key import NOT_SURE, next_question

_CAMERA, _QUESTION = "Tent 0", "Is it getting better?"


@dataclass(frozen=True)
class _Feature:
    command: list[str]
    python: Callable[[], object]
    route: str
    body: Any = None
    """The JSON to POST to `route`, or None for a GET."""


def run(bench: Bench) -> Figures:
    figures: Figures = {}
    with scratch_home(bench) as home:
        narrator = Narrator()
        tent = narrator.tent
        long_ago = ("five_years", FIVE_YEARS) if bench.large else ("ten_weeks", 10 * A_WEEK)
        for cameras, (age, readings) in ((1, ("a_week", A_WEEK)), (bench.most_cameras, long_ago)):
            for number in range(len(tent.history.cameras.all()), cameras):
                confirmed_camera(tent, f"Tent {number}", wilts=number == 0)
            lengthen_history(tent, _CAMERA, readings)
            figures |= {
                f"{name}_on_{cameras}_cameras_and_{age}_ms": row for name, row in _home(bench, home, narrator).items()
            }
        commands = {"doctor": ["doctor"], "demo": ["demo"], "pack_list": ["pack", "list"]}
        figures |= {f"{name}_ms": cold_and_warm_ms(home, *command) for name, command in commands.items()}
    return figures


def _home(bench: Bench, home: Path, narrator: Narrator) -> Figures:
    features, reviews = _features(narrator.tent, narrator.chat, narrator.guide), narrator.tent.history.reviews

    def forget_answers() -> None:
        """Delete the stored review answers, so that the review queue is not empty when it is timed."""
        while review := reviews.latest():
            reviews.delete(review)

    forget_answers()
    # Commands are timed before the server starts, since a model file that another process has mapped cannot be dropped
    # from the page cache.
    figures: Figures = {name: cold_and_warm_ms(home, *feature.command) for name, feature in features.items()}
    figures["export"] = {"command": ms([command_seconds(*NARRATOR, "history", "--export", home / "all.csv")])}
    forget_answers()
    with our_server() as (http, _):
        for name, feature in features.items():
            path = f"/api/v1/{feature.route}"
            rest = partial(post, http, path, feature.body) if feature.body else partial(get, http, path)
            figures[name] |= {"python": median_ms(feature.python, bench.rounds), "rest": median_ms(rest, bench.rounds)}
        for turns in (1, 100):
            figures[f"chat_of_{turns}_turns"] = {
                way: median_ms(partial(post, http, *request), bench.rounds) for way, request in _chats(turns).items()
            }
    return figures


def _features(tent: Tent, chat: Chat, guide: Guide) -> dict[str, _Feature]:
    camera, answers = tent.history.cameras.get(_CAMERA).id, {"pattern": "drooping"}
    while question := next_question(answers):
        answers[question.id] = NOT_SURE
    return {
        "camera_list": _Feature(["camera", "list"], tent.statuses, "cameras"),
        "history_page": _Feature(["history"], tent.history.readings.page, "readings"),
        "episodes": _Feature(["history", "--episodes"], tent.history.episodes.latest, "episodes"),
        "review_queue": _Feature(["review", "--json"], tent.reviews.queue, "review"),
        "review_answer": _Feature(
            ["review", "1", "problem"],
            partial(tent.reviews.answer, 1, "problem"),
            "episodes/1/review",
            {"answer": "problem"},
        ),
        "note": _Feature(
            ["note", _CAMERA, "flip"], partial(tent.note, camera, "flip"), f"cameras/{camera}/notes", {"note": "flip"}
        ),
        "ask": _Feature(
            ["ask", _QUESTION],
            partial(chat.reply, [Turn(_QUESTION)], lambda _: None),
            "ask",
            {"questions": [_QUESTION]},
        ),
        "walk": _Feature(
            ["walk", "--answer", "pattern=drooping"],
            partial(tent.walk_throughs.step, answers),
            "walk",
            {"answers": answers},
        ),
        "guide": _Feature(["guide", "bud rot"], partial(guide.look_up, "bud rot"), "guide?name=bud+rot"),
    }


def _chats(turns: int) -> dict[str, tuple[str, Any]]:
    questions = ["How are my plants?"] * turns
    chat = {
        "messages": [
            one for text in questions for one in ({"role": "assistant", "content": "x" * 400}, user_turn(text))
        ]
    }
    return {
        "rest": ("/api/v1/ask", {"questions": questions}),
        "openai": (OPENAI_CHAT, chat),
        "ollama": ("/api/chat", chat),
    }
