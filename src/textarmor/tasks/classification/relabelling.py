"""Whether classes have been given each other's names."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import bdtrc

from textarmor.core.arrays import Ints, Masks
from textarmor.tasks.classification.metrics import confusion

_LEVEL = 0.005  # the significance level of the sign test


def best_order(given: Ints, wanted: Ints, classes: int) -> Ints:
    """The renaming of the given classes that agrees most often with the wanted ones."""
    tie_break = 0.5 * np.eye(classes)  # a class keeps its name unless another is better
    counts = confusion(given, wanted, classes) + tie_break
    order: Ints = linear_sum_assignment(counts, maximize=True)[1]
    return order


def clear_gain(before: Masks, after: Masks) -> bool:
    """Whether more rows are right `after` than `before`, beyond chance, by a sign test."""
    won = int((after & ~before).sum())
    lost = int((before & ~after).sum())
    return won > 0 and bool(bdtrc(won - 1, won + lost, 0.5) <= _LEVEL)
