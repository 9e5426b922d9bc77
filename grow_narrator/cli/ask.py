"""`narrator ask`: a question about the cameras."""

from typing import Annotated

from typer import Option

from grow_narrator.cli.opening import open_narrator
from grow_narrator.cli.terminal import say


def ask(question: list[str], camera: Annotated[str | None, Option(help="Ask about this camera.")] = None) -> None:
    """Ask about the cameras, such as "is it getting better?". The answer comes from stored verdicts."""
    from grow_narrator.chat.replies import Chat
    from grow_narrator.chat.state import Turn

    pieces = list[str]()
    Chat(open_narrator()).reply([Turn(" ".join(question))], pieces.append, camera_id=camera or None)
    for paragraph in "".join(pieces).split("\n"):
        say(paragraph)
