"""Which items are most worth a label: the uncertain ones, and each unlike those already chosen."""

import numpy as np

from grow_narrator.host.vectors import Floats, unit

NEIGHBOURS = 10


def by_uncertainty_and_variety(uncertainty: Floats, items: Floats, labelled: Floats, count: int) -> list[int]:
    """Rows of `items` and `labelled` describe one item each. Returns row numbers, the most useful first."""
    if not len(items):
        return []
    items = unit(items)
    if len(items) > NEIGHBOURS:
        # The most uncertain and unlike items are often mere oddities, whose labels say little about the rest.
        typical = np.sort(items @ items.T, axis=1)[:, -NEIGHBOURS - 1 : -1].mean(axis=1)
        uncertainty = uncertainty * typical.clip(0.1) ** 2
    unlike = 1 - (items @ unit(labelled).T).max(axis=1) if len(labelled) else np.ones(len(items))
    order: list[int] = []
    for _ in range(min(count, len(items))):
        worth = uncertainty * np.sqrt(unlike.clip(1e-6))
        worth[order] = -1
        order.append(int(worth.argmax()))
        unlike = np.minimum(unlike, 1 - items @ items[order[-1]])
    return order
