"""`narrator demo`: the product in a minute, with no photo needed."""

from grow_narrator.cli import options
from grow_narrator.cli.options import open_narrator
from grow_narrator.cli.terminal import print_json, say

_BLIGHT: dict[str, object] = {"status": "finding", "crop": "tomato", "conditions": ["late_blight"], "confidence": 0.86}
_VERDICTS: dict[str, dict[str, object]] = {
    "One condition": _BLIGHT,
    "One of a family": {
        "status": "finding",
        "crop": "cannabis",
        "family": "margin_necrosis",
        "confidence": 0.81,
    },
    "Nothing wrong seen": {"status": "healthy", "crop": "tomato"},
    "Unsure": {"status": "worth_your_eyes", "crop": "cannabis"},
}
_LEADING_QUESTION = "Could it be thrips?"
_FALSE_TEXT = "Your tomato definitely has late blight and thrips, but the fruit is safe to eat."


def demo(
    mode: options.Mode = None,
    tone: options.Tone = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Narrate a few verdicts, answer a leading question, and show the checker at work."""
    from grow_narrator.cli.readings import ReadingPrinter

    narrator = open_narrator(mode=mode, tone=tone, model=model)
    printer = ReadingPrinter(narrator.catalogue, as_json)
    for title, verdict in _VERDICTS.items():
        printer.reply(title, narrator.conversation(verdict))
    printer.reply("A leading question", narrator.conversation(_BLIGHT), _LEADING_QUESTION)
    report = narrator.verify(_BLIGHT, _FALSE_TEXT)
    if as_json:
        print_json({"source": "A false text", "verdict": _BLIGHT, "text": _FALSE_TEXT} | report.to_json())
        return
    say("A false text, written for this demo", "dim")
    say(f'"{_FALSE_TEXT}"', "strike")
    say("The checker accepts it." if report.ok else "The checker rejects it:", "bold")
    for problem in report.problems:
        say(f"  {problem}")
