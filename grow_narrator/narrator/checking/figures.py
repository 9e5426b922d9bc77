"""Finding numbers in a narration that come from neither the verdict nor its catalogue entries."""

import re
from collections.abc import Iterator

from grow_narrator.verdicts.verdict import Verdict

_SPELT = "two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_LARGE = r"\w+teen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundreds?|thousands?|dozens?"
_FRACTION = r"(?:half|a third|a quarter|two thirds|most) of (?:the|its|your) (?:leaves|plants?|canopy|foliage|crop)"
_NUMBER = re.compile(
    rf"(?<![a-z\d.])(\d+(?:[.:]\d+)*|(?:{_FRACTION}|{'|'.join(_SPELT)}|{_LARGE})\b)"
    r"(?= ?(%|percent|per cent)?( of\b)?)(?=(?: (?:or|to) \w+| \d+)? ?(minute|hour|day|week|month|time)?)"
)
_URGENCY_SPANS = {"medium": "two days, three days", "high": "", "low": ""}


def _numbers(text: str) -> Iterator[tuple[str, str, re.Match[str]]]:
    for match in _NUMBER.finditer(text):
        value = str(_SPELT.index(match[1]) + 2) if match[1] in _SPELT else match[1]
        yield value, "%" if match[2] else match[4] or "", match


def invented_numbers(sentence: str, verdict: Verdict, source: str, urgencies: set[str], listed: int) -> Iterator[str]:
    """`source` is the text of the verdict's catalogue entries, and `listed` the number of its conditions."""
    found = list(_numbers(sentence))
    if not found:
        return
    spans = ", ".join(_URGENCY_SPANS[urgency] for urgency in urgencies)
    allowed = {(value, unit) for value, unit, _ in _numbers(f"{source}. {spans}")} | {(str(listed), "")}
    if verdict.confidence is not None:
        allowed |= {
            (f"{verdict.confidence:g}", ""),
            (f"{verdict.confidence:.2f}", ""),
            (f"{verdict.confidence * 100:.0f}", "%"),
        }
    if verdict.age:
        allowed.add((str(verdict.age[0]), verdict.age[1]))
    if verdict.time:
        allowed |= {(part, "") for part in f"{verdict.time:%H:%M %Y} {verdict.time.day}".split()}
    for value, unit, match in found:
        share_of_something = unit == "%" and match[3]
        if (value, unit) not in allowed or share_of_something:
            yield match[1]
