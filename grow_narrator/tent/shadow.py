"""The untrusted classifier's records, and how they have fared against the grower's answers."""

import json
from collections import defaultdict
from collections.abc import Iterator
from sqlite3 import Row

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.tent.store.readings import History
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict

SURE_FROM = 0.5


def shadow_record(scores: dict[str, float]) -> str:
    """The likeliest few classes, likeliest first."""
    likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
    return json.dumps({label: round(scores[label], 3) for label in likeliest if scores[label] >= 0.01})


def shadow_choice(record: str | None) -> str | None:
    """The shadow's likeliest class, if it is more likely than not."""
    label, score = next(iter(json.loads(record or "{}").items()), (None, 0))
    return label if score >= SURE_FROM else None


def agrees(choice: str | None, walked: Verdict, catalogue: Catalogue) -> bool:
    return choice == HEALTHY if walked.status == "healthy" else choice in walked.candidates(catalogue)


def shadow_report(history: History) -> dict[str, dict[str, dict[str, int]]]:
    """For each crop and each kind of evidence, how often the shadow agreed, disagreed or was unsure."""
    tallies: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)
    for row, evidence, choice, agreed in _comparisons(history):
        crop = json.loads(row["verdict"]).get("crop", "unknown")
        tally = tallies[crop].setdefault(evidence, {"agreed": 0, "disagreed": 0, "unsure": 0})
        tally["unsure" if not choice else "agreed" if agreed else "disagreed"] += 1
    return dict(tallies)


def _comparisons(history: History) -> Iterator[tuple[Row, str, str | None, bool]]:
    for row in history.database.all(
        "SELECT verdict, shadow, label FROM examples JOIN readings ON readings.id = reading "
        "WHERE basis = 'confirmed' AND shadow NOT NULL"
    ):
        choice = shadow_choice(row["shadow"])
        yield row, "confirmed causes", choice, choice == row["label"]
    for row in history.database.all(
        "SELECT walked.*, photo.shadow AS its_shadow "
        "FROM readings walked JOIN readings photo ON photo.id = walked.about "
        "WHERE walked.camera IS NULL AND walked.status != 'worth_your_eyes' AND photo.shadow NOT NULL"
    ):
        choice = shadow_choice(row["its_shadow"])
        yield row, "walk-throughs", choice, agrees(choice, history.as_reading(row).verdict, history.catalogue)
    for row in history.database.all(
        "SELECT verdict, shadow, episode, (SELECT answer FROM reviews WHERE reviews.episode = readings.episode "
        "ORDER BY id DESC) AS answer FROM readings WHERE labelled AND camera NOT NULL AND shadow NOT NULL "
        "AND id NOT IN (SELECT reading FROM examples)"
    ):
        if not row["episode"] or row["answer"] in ("fine", "problem"):
            choice, is_well = shadow_choice(row["shadow"]), row["answer"] != "problem"
            yield row, f"frames called {'well' if is_well else 'a problem'}", choice, (choice == HEALTHY) == is_well
