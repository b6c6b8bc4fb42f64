"""Wrong labels: how many there are, which, and whether they were flipped wholesale."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.findings import NOISY
from textarmor.scanning.folds import Blend
from textarmor.tasks.classification.relabelling import best_order, clear_gain

_SURE = 0.2  # the share of each class's predictions, the surest, that stand in for the truth
_AMPLE = 200  # rows a class; with fewer, the model's own mistakes look like noise
_CLEAR = 2.0  # nats by which noise must explain the labels better than a weak model does


class Review(NamedTuple):
    """What the models make of each row's label."""

    noise_rate: float | None
    """None if the labels cannot be told from the texts."""
    doubt: Floats
    likeliest: Ints
    wrong: Masks
    doubtful: Masks


def review(logits: Sequence[Floats], targets: Ints, distinct: Ints) -> Review:
    """Judge every label by each model's out-of-fold logits. Only `distinct` rows are evidence."""
    blend = Blend([own[distinct] for own in logits], targets[distinct], balanced=False)
    probabilities = np.exp(blend(*logits))
    own = probabilities[np.arange(len(targets)), targets]
    noise = None
    wrong = doubtful = np.zeros(len(targets), bool)
    if _informative(np.sum(logits, axis=0)[distinct], targets[distinct]):
        noise = _noise_rate(probabilities[distinct], targets[distinct])
        if _clearly_noisy(probabilities[distinct], targets[distinct], noise):
            wrong = own <= _noise_floors(targets[distinct], probabilities.shape[1], noise)[targets]
        doubtful = own < probabilities.max(axis=1) / 3
    return Review(noise, 1 - own, probabilities.argmax(axis=1), wrong, doubtful)


def _informative(logits: Floats, targets: Ints) -> bool:
    """Whether rows score clearly higher for their own label than other rows do."""
    centred = (logits - logits.mean(axis=1, keepdims=True)).clip(-5, 5)
    own = centred[np.arange(len(targets)), targets] - centred.mean(axis=0)[targets]
    return bool(own.mean() > 4 * own.std() / np.sqrt(len(own)))


def _clearly_noisy(probabilities: Floats, targets: Ints, noise: float) -> bool:
    """Whether the estimate is high beyond doubt, and is not the model's own weakness.

    A weak model's mistakes keep thinning out as it grows surer, but noise leaves a floor.
    """
    error = (NOISY / (_SURE * len(targets))) ** 0.5  # of the estimate
    if len(targets) < _AMPLE * probabilities.shape[1] or noise < NOISY + 2 * error:
        return False
    with_floor = _log_likelihood(probabilities, targets, noise)
    return with_floor > _log_likelihood(probabilities, targets, 0) + _CLEAR


def _log_likelihood(probabilities: Floats, targets: Ints, noise: float) -> float:
    """Of which labels agree with the model, under this noise and the best calibration."""
    margins = logit(probabilities.max(axis=1).clip(1e-6, 1 - 1e-6))
    agrees = probabilities.argmax(axis=1) == targets
    by_noise = noise / (probabilities.shape[1] - 1)

    def loss(calibration: Floats) -> float:
        right = expit(calibration[0] * margins + calibration[1])
        agreeing = right * (1 - noise) + (1 - right) * by_noise
        return -float(np.log(np.where(agrees, agreeing, 1 - agreeing) + 1e-12).sum())

    return -float(minimize(loss, [1.0, 0.0]).fun)


def _noise_rate(probabilities: Floats, targets: Ints) -> float:
    """Where the model is surest it is nearly always right, so it disagrees only with noise."""
    decided = probabilities.argmax(axis=1)
    wrong = 0.0
    for label in np.unique(decided):
        rows = np.flatnonzero(decided == label)
        surest = rows[np.argsort(-probabilities[rows, label])[: max(1, int(_SURE * len(rows)))]]
        wrong += (targets[surest] != label).mean() * len(rows)
    return float(wrong / len(targets))


def _noise_floors(targets: Ints, classes: int, noise: float) -> Floats:
    """For each label, the probability that noise alone gives it to a row."""
    shares = np.bincount(targets, minlength=classes) / len(targets)
    floors: Floats = noise / (classes - 1) * np.minimum(1, shares * classes)
    return floors


class Undoing(NamedTuple):
    """How to undo wholesale flipping, and the trusted rows' accuracy before and after."""

    order: Ints
    """The class that each label really stands for."""
    inverted: bool
    """Whether a row's true class is the one that its text gets least often."""
    before: float
    after: float


def undoing(logits: Floats, truth: Ints) -> Undoing:
    """From the logits and the true classes of trusted rows. Only a clear gain counts."""
    classes = logits.shape[1]
    decided = logits.argmax(axis=1)
    order = best_order(decided, truth, classes)
    right = decided == truth
    same = np.arange(classes)
    options = [
        (order, False, order[decided] == truth),
        (same, True, logits.argmin(axis=1) == truth),
    ]
    order, inverted, better = max(options, key=lambda option: option[2].sum())
    if not clear_gain(right, better):
        return Undoing(same, False, right.mean(), right.mean())
    return Undoing(order, inverted, right.mean(), better.mean())
