"""Wrong labels: how many there are, which, and whether they were flipped wholesale."""

from typing import NamedTuple

import numpy as np

from textarmor.core.model import Floats, Ints, Masks
from textarmor.core.scanning import NOISY
from textarmor.metrics.relabelling import best_order, clear_gain

_SURE = 0.2  # the share of each class's predictions, the surest, that stand in for the truth
_AMPLE = 200  # rows a class; with fewer, the model's own mistakes look like noise


def informative(logits: Floats, targets: Ints) -> bool:
    """Whether rows score clearly higher for their own label than other rows do."""
    centred = logits - logits.mean(axis=1, keepdims=True)
    centred = centred.clip(-5, 5) - centred.clip(-5, 5).mean(axis=0)
    own = centred[np.arange(len(targets)), targets]
    return bool(own.mean() > 4 * own.std() / np.sqrt(len(own)))


def noise_rate(chances: Floats, targets: Ints) -> float:
    """Where the model is surest it is nearly always right, so it disagrees only with noise."""
    decided, wrong = chances.argmax(axis=1), 0.0
    for label in np.unique(decided):
        rows = np.flatnonzero(decided == label)
        surest = rows[np.argsort(-chances[rows, label])[: max(1, int(_SURE * len(rows)))]]
        wrong += (targets[surest] != label).mean() * len(rows)
    return float(wrong / len(targets))


def surely_wrong(chances: Floats, targets: Ints, noise: float) -> Masks:
    """In clearly noisy data: labels that are no likelier than noise alone would make them."""
    own = chances[np.arange(len(targets)), targets]
    share = np.bincount(targets)[targets] / len(targets)
    wrong: Masks = own <= noise / (chances.shape[1] - 1) * np.minimum(1, share * chances.shape[1])
    error = (NOISY / (_SURE * len(targets))) ** 0.5  # of the estimate
    ample = len(targets) >= _AMPLE * chances.shape[1]
    return wrong & bool(ample and noise >= NOISY + 2 * error)


class Undoing(NamedTuple):
    order: Ints
    """The class that each label really stands for."""
    inverted: bool
    """Whether a row's true class is the one that its text gets least often."""
    before: float
    after: float


def undoing(logits: Floats, truth: Ints) -> Undoing:
    """From the logits and the true classes of trusted rows. Only a clear gain counts."""
    classes, decided = logits.shape[1], logits.argmax(axis=1)
    order = best_order(decided, truth, classes)
    right, same = decided == truth, np.arange(classes)
    options = [
        (order, False, order[decided] == truth),
        (same, True, logits.argmin(axis=1) == truth),
    ]
    order, inverted, better = max(options, key=lambda option: option[2].sum())
    if not clear_gain(right, better):
        return Undoing(same, False, right.mean(), right.mean())
    return Undoing(order, inverted, right.mean(), better.mean())
