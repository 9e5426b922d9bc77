"""The obvious prompt, which the benchmark and the suite measure against."""

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.narrator.backends.interface import Message
from grow_narrator.prompts.loader import render
from grow_narrator.verdicts.verdict import Verdict


def naive_prompt(verdict: Verdict, catalogue: Catalogue, ask: str | None = None) -> list[Message]:
    conditions = [catalogue.advice(key, verdict.crop) for key in verdict.candidates(catalogue)]
    return [
        Message(role="system", content=render("models/naive_system")),
        Message(
            role="user",
            content=render("models/naive", verdict=verdict.to_json(), conditions=conditions, ask=ask),
        ),
    ]
