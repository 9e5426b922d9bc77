"""How the shadow classifier, whose scores are stored but not trusted, has fared against the grower's answers."""

from collections import defaultdict

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.tent.store.history import History
from grow_narrator.verdicts.ladder import HEALTHY
from grow_narrator.verdicts.verdict import Verdict

SURE_FROM = 0.5


def likeliest_classes(scores: dict[str, float]) -> dict[str, float]:
    """The few classes that are worth storing, with their scores, likeliest first."""
    likeliest = sorted(scores, key=scores.__getitem__, reverse=True)[:3]
    return {label: round(scores[label], 3) for label in likeliest if scores[label] >= 0.01}


def shadow_choice(likeliest: dict[str, float] | None) -> str | None:
    """The shadow's likeliest class, if it is more likely than not."""
    label, score = next(iter((likeliest or {}).items()), (None, 0))
    return label if score >= SURE_FROM else None


def agrees(choice: str | None, walked: Verdict, catalogue: Catalogue) -> bool:
    return choice == HEALTHY if walked.status == "healthy" else choice in walked.candidates(catalogue)


def shadow_report(history: History) -> dict[str, dict[str, dict[str, int]]]:
    """For each crop and each kind of evidence, how often the shadow agreed, disagreed or was unsure."""
    tallies: dict[str, dict[str, dict[str, int]]] = defaultdict(dict)

    def count(crop: str, evidence: str, choice: str | None, agreed: bool) -> None:
        tally = tallies[crop].setdefault(evidence, {"agreed": 0, "disagreed": 0, "unsure": 0})
        if choice:
            tally["agreed" if agreed else "disagreed"] += 1
        else:
            tally["unsure"] += 1

    for cause in history.examples.shadow_scores_for_causes():
        choice = shadow_choice(cause.scores)
        count(cause.crop, "confirmed causes", choice, choice == cause.label)
    for walk in history.examples.shadow_scores_for_walk_throughs():
        choice = shadow_choice(walk.scores)
        count(walk.crop, "walk-throughs", choice, agrees(choice, walk.label, history.catalogue))
    for frame in history.examples.shadow_scores_for_frames():
        choice, is_well = shadow_choice(frame.scores), frame.label
        count(frame.crop, f"frames called {'well' if is_well else 'a problem'}", choice, (choice == HEALTHY) == is_well)
    return dict(tallies)
