"""Reviewing episodes, with one key for each answer. The screen never suggests an answer."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Footer, Static

from grow_narrator.tui.picture import Picture
from grow_narrator.tui.screens.base import Page
from grow_narrator.tui.wording import Json, plain, when

if TYPE_CHECKING:
    from grow_narrator.tui.client import Client


class Review(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "answer('fine')", "Fine"),
        Binding("p", "answer('problem')", "Problem"),
        Binding("u", "answer('unsure')", "Unsure"),
        Binding("s", "skip", "Skip"),
        Binding("z", "undo", "Undo"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.queue: list[Json] = []
        self._busy = True
        self._answered: list[int] = []

    def compose(self) -> ComposeResult:
        yield Static(plain("Review", "bold"), id="heading")
        with Horizontal(classes="pictures"):
            yield Picture(id="frame")
            yield Picture(id="usual")
        yield Static(id="question", classes="reference")
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.attempt(self._load)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "undo":
            return bool(self._answered)
        return bool(self.queue) if action in ("answer", "skip") else True

    def failed(self, message: str) -> None:
        self._busy = False
        super().failed(message)

    def action_answer(self, answer: str) -> None:
        async def send(client: "Client") -> None:
            outcome = await client.send(f"episodes/{self.queue[0]['id']}/review", {"answer": answer})
            self._answered.append(outcome["episode"]["id"])
            await self._load(client, outcome["message"])

        if not self._busy:  # A key held down must not answer for an episode that has not been seen.
            self._busy = True
            self.attempt(send)

    def action_undo(self) -> None:
        async def send(client: "Client") -> None:
            episode = await client.send("review/undo", {"episode_id": self._answered[-1]})
            self._answered.pop()
            await self._load(client, "Your answer is taken back.", first=episode["id"])

        if not self._busy:
            self._busy = True
            self.attempt(send)

    def action_skip(self) -> None:
        if not self._busy:
            self.queue = [*self.queue[1:], self.queue[0]]
            self._show("")

    async def _load(self, client: "Client", news: str = "", first: int | None = None) -> None:
        self.queue = sorted(await client.get("review"), key=lambda episode: episode["id"] != first)
        self._busy = False
        self._show(news)

    def _show(self, news: str) -> None:
        heading = f"Review: {len(self.queue)} waiting" if self.queue else "Review"
        self.query_one("#heading", Static).update(plain(heading, "bold"))
        self.query_one(".pictures").display = bool(self.queue)
        lines = [plain(news, "italic")] if news else []
        if self.queue:
            episode = self.queue[0]
            span = f"to {when(episode['closed'])}" if episode["closed"] else "and still open"
            lines += [
                plain(f"{episode['camera']}: {episode['summary']}, from {when(episode['opened'])} {span}"),
                Content("   ").join([plain("Was this a real problem?"), *self._answer_keys()]),
            ]
            self.show_frame(self.query_one("#frame", Picture), episode["reading_id"], "Flagged")
            usual = self.query_one("#usual", Picture)
            usual.display = episode["usual_id"] is not None
            if usual.display:
                self.show_frame(usual, episode["usual_id"], "When it looked well")
        else:
            lines.append(plain("Nothing is waiting for review."))
        self.query_one("#question", Static).update(Content("\n").join(lines))
        self.refresh_bindings()

    def _answer_keys(self) -> list[Content]:
        """Each answer's key is the first letter of its id."""
        answers = self.app.labels["review_answers"].items()
        return [Content.assemble(plain(answer[0], "bold"), plain(f" {text.lower()}")) for answer, text in answers]
