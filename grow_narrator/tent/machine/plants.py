"""The plants' side of a camera's state. An episode ends only when frames show recovery, or the grower says so."""

from collections.abc import Iterable, Sequence

from grow_narrator.tent.machine.events import Finding, Memory, Raised
from grow_narrator.tent.machine.state import Plants, Standing
from grow_narrator.verdicts.verdict import FLAGGED

UNNAMED = "unnamed"
"""The change that a posted alarm stands for, if it names nothing."""


def follow(plants: Plants, lasting: Sequence[str], *, can_clear: bool) -> list[Raised]:
    """Bring the episode into line with what is seen now."""
    was_open = bool(plants.changes)
    plants.changes = _joined(lasting, plants.held if can_clear else plants.changes)
    news = [kind for kind in plants.changes if kind not in plants.alerted]
    plants.alerted = [*plants.alerted, *news] if plants.changes else []
    if was_open != bool(plants.changes):
        return [Raised("cleared" if was_open else "opened")]
    return [Raised("widened")] if set(news) - {UNNAMED} else []


def hold(plants: Plants, lasting: Sequence[str]) -> None:
    """The gate has lost or changed its reference, so whatever it no longer sees has not thereby recovered."""
    plants.held = sorted(kind for kind in plants.changes if kind in plants.held or kind not in lasting)


def release(plants: Plants, lasting: Sequence[str]) -> None:
    """The grower has explained the episode, so only what the gate still sees remains of it."""
    plants.changes, plants.held = [kind for kind in plants.changes if kind in lasting], []
    plants.alerted = plants.alerted if plants.changes else []


def restore(plants: Plants, memory: Memory, lasting: Sequence[str]) -> None:
    """Put back what one act of the grower's ended, and keep whatever has been seen since."""
    before = memory.plants
    back = [kind for kind in memory.ended if kind in lasting or kind in before.held]
    now_open = _joined(plants.changes, back)
    plants.changes = _joined([kind for kind in before.changes if kind in now_open], now_open)
    plants.held = [*before.held, *(kind for kind in plants.held if kind not in before.changes)]
    hold(plants, lasting)
    plants.alerted = _joined(before.alerted if back else (), plants.alerted, plants.changes)


def offer_standing(plants: Plants, offered: Standing, *, may_reassure: bool) -> None:
    """A readable frame or verdict becomes the one that says how the plants are, unless it would hide something."""
    old = plants.standing
    if offered.status in FLAGGED:
        takes_over = may_reassure or not old or old.status not in FLAGGED or offered.taken > old.taken
    else:
        takes_over = not plants.changes and (may_reassure or (not old and offered.status != "healthy"))
    if takes_over:
        plants.standing = offered


def told(plants: Plants, finding: Finding) -> Finding:
    """What a camera says of its plants, which is never better than its open episode.

    A held change is named only while frames still show it.
    """
    seen = tuple(kind for kind in plants.changes if kind not in plants.held or kind in finding.changes)
    return Finding("worth_your_eyes", seen) if plants.changes else finding


def _joined(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))
