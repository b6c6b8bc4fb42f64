"""Whether classes have been given each other's names."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import bdtrc

from textarmor.core.arrays import Ints, Masks
from textarmor.tasks.classification.metrics import confusion

_LEVEL = 0.005


def best_order(given: Ints, wanted: Ints, classes: int) -> Ints:
    """The renaming of the given classes that agrees most often with the wanted ones."""
    counts = confusion(given, wanted, classes) + 0.5 * np.eye(classes)
    order: Ints = linear_sum_assignment(counts, maximize=True)[1]
    return order


def clear_gain(before: Masks, after: Masks) -> bool:
    """A sign test on which rows are right."""
    won, lost = int((after & ~before).sum()), int((before & ~after).sum())
    return bool(won and bdtrc(won - 1, won + lost, 0.5) <= _LEVEL)
