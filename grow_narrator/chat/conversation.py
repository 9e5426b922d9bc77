"""Questions about one verdict, in which "why?" and "and then?" keep their subject."""

from collections import deque

from grow_narrator.chat.screening.follow_ups import has_no_subject
from grow_narrator.chat.screening.screener import TURNS_REMEMBERED, Screened, Screener
from grow_narrator.chat.understanding import Understanding
from grow_narrator.narrator.brief import Tone
from grow_narrator.narrator.narration import Narration, OnText
from grow_narrator.narrator.questions import Question
from grow_narrator.narrator.writer import Writer
from grow_narrator.verdicts.verdict import Verdict


class Conversation:
    def __init__(
        self, verdict: Verdict, tone: Tone, writer: Writer, screener: Screener, understand: Understanding
    ) -> None:
        self.verdict = verdict
        self._tone = tone
        self._writer = writer
        self._screener = screener
        self._understand = understand
        self._question: Question | None = None
        self._asked: deque[str] = deque(maxlen=TURNS_REMEMBERED)

    def reply(self, ask: str | None = None, on_text: OnText | None = None) -> Narration:
        """Answer a question, or narrate the verdict if there is none."""
        if ask is None:
            self._question = None
            return self._writer.write(self.verdict, None, self._tone, on_text)
        earlier = list(self._asked)
        fixed_reply = self._screener.fixed_reply([*earlier, ask], on_text)
        self._asked.append(ask)
        if fixed_reply:
            return fixed_reply
        self._question = self._understand(self.verdict, ask, self._question, earlier)
        return self._writer.write(self.verdict, self._question, self._tone, on_text)

    def screen(self, ask: str) -> Screened | None:
        """Which fixed reply, if any, `reply` would give in place of an answer about the verdict."""
        return self._screener([*self._asked, ask])

    def is_continued_by(self, verdict: Verdict, ask: str | None) -> bool:
        """Whether the next line of an input file continues this conversation, by asking about the same verdict.

        The lines may be unrelated cases, so an emergency carries over only to a question with no subject of its own.
        """
        if ask is None or verdict != self.verdict:
            return False
        return self.screen(ask) != "still_an_emergency" or has_no_subject(ask)
