"""How many insertions, deletions and replacements lie between two sequences."""

from collections.abc import Sequence

import numpy as np


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    items, steps = np.array(list(second), dtype=object), np.arange(len(second) + 1)
    costs = steps
    for done, item in enumerate(first, 1):
        costs = np.r_[done, np.minimum(costs[1:] + 1, costs[:-1] + (items != item))]
        costs = np.minimum.accumulate(costs - steps) + steps
    return int(costs[-1])
