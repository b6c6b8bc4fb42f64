"""Wrong labels: how many there are, and which."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.findings import NOISY
from textarmor.scanning.folds import Blend

_SUREST_SHARE = 0.2  # This share of each class's predictions, the surest, stands in for the truth.
_STANDARD_ERRORS = 4  # A difference of more standard errors than this is clear.
_FEWEST_PER_CLASS = 200  # rows a class; with fewer, the model's own mistakes look like noise
_NOISE_MARGIN = 2.0  # nats by which noise must explain the labels better than a weak model does


class LabelReview(NamedTuple):
    """What the models make of each row's label."""

    noise_rate: float | None
    """The share of labels that look wrong. None if the labels cannot be told from the texts."""
    doubt: Floats
    """The probability of any other class than the label."""
    likeliest: Ints
    wrong: Masks
    """Whether the label is no likelier than noise alone would make it, in clearly noisy data."""
    doubtful: Masks
    """Whether another class is over three times as likely."""


def review_labels(logits: Sequence[Floats], targets: Ints, distinct: Ints) -> LabelReview:
    """Judge every label by each model's out-of-fold logits. Only `distinct` rows are evidence."""
    blend = Blend([each[distinct] for each in logits], targets[distinct], balanced=False)
    probabilities = np.exp(blend(*logits))
    confidence = probabilities[np.arange(len(targets)), targets]
    noise = None
    wrong = np.zeros(len(targets), bool)
    doubtful = np.zeros(len(targets), bool)
    if _informative(np.sum(logits, axis=0)[distinct], targets[distinct]):
        noise = _noise_rate(probabilities[distinct], targets[distinct])
        if _clearly_noisy(probabilities[distinct], targets[distinct], noise):
            floors = _noise_floors(targets[distinct], probabilities.shape[1], noise)
            wrong = confidence <= floors[targets]
        doubtful = confidence < probabilities.max(axis=1) / 3
    return LabelReview(noise, 1 - confidence, probabilities.argmax(axis=1), wrong, doubtful)


class IndicatorReview(NamedTuple):
    """What the models make of one label of multi-label data, in each row."""

    noise_rate: float | None
    """The share of rows that have it at random. None if it cannot be told from the texts."""
    doubt: Floats
    likely: Masks
    """Whether the row probably has the label."""
    wrong: Masks
    doubtful: Masks

    @classmethod
    def unjudged(cls, targets: Ints) -> IndicatorReview:
        """The review of a label that no model learns, which leaves each row as it is."""
        none = np.zeros(len(targets), bool)
        return cls(None, np.zeros(len(targets)), targets == 1, none, none)


def review_indicator(logits: Sequence[Floats], targets: Ints, distinct: Ints) -> IndicatorReview:
    """Judge one label, which a row has (1) or lacks (0).

    A rare label is improbable on any row, so a row that has it is judged at even prior odds.
    """
    has_label = targets == 1
    scores = np.sum(logits, axis=0)[distinct] @ [-1, 1]  # the logit of having less that of lacking
    if not _separates(scores, has_label[distinct]):
        return IndicatorReview.unjudged(targets)
    blend = Blend([each[distinct] for each in logits], targets[distinct], balanced=False)
    probabilities = np.exp(blend(*logits))
    present = probabilities[:, 1]
    at_even_odds = expit(logit(present) - min(0, logit(has_label[distinct].mean())))
    doubt = np.where(has_label, 1 - at_even_odds, present)
    # Among the rows that most surely lack the label, any that has it is taken for noise.
    surest = math.ceil(_SUREST_SHARE * np.sum(~has_label[distinct]))
    noise = float(has_label[distinct[np.argsort(scores)[:surest]]].mean())
    wrong = np.zeros(len(targets), bool)
    if _clearly_noisy(probabilities[distinct], targets[distinct], noise):
        wrong = np.where(has_label, present, 1 - present) <= noise
    likely = np.where(has_label, at_even_odds, present) >= 0.5
    return IndicatorReview(noise, doubt, likely, wrong, doubt > 0.75)


def _separates(scores: Floats, has_label: Masks) -> bool:
    """Whether the rows that have a label score clearly higher than those that lack it."""
    error = scores.std() * np.sqrt(1 / has_label.sum() + 1 / (~has_label).sum())
    return bool(scores[has_label].mean() - scores[~has_label].mean() > _STANDARD_ERRORS * error)


def _informative(logits: Floats, targets: Ints) -> bool:
    """Whether rows score clearly higher for their own label than other rows do."""
    centred = (logits - logits.mean(axis=1, keepdims=True)).clip(-5, 5)
    advantage = centred[np.arange(len(targets)), targets] - centred.mean(axis=0)[targets]
    return bool(advantage.mean() > _STANDARD_ERRORS * advantage.std() / np.sqrt(len(advantage)))


def _clearly_noisy(probabilities: Floats, targets: Ints, noise: float) -> bool:
    """Whether the estimate is high beyond doubt, and is not the model's own weakness.

    A weak model's mistakes keep thinning out as it grows surer, but those from noise never do.
    """
    error = (NOISY / (_SUREST_SHARE * len(targets))) ** 0.5  # the estimate's standard error
    if len(targets) < _FEWEST_PER_CLASS * probabilities.shape[1] or noise < NOISY + 2 * error:
        return False
    with_noise = _log_likelihood(probabilities, targets, noise)
    return with_noise > _log_likelihood(probabilities, targets, 0) + _NOISE_MARGIN


def _log_likelihood(probabilities: Floats, targets: Ints, noise: float) -> float:
    """How well this noise rate explains where model and labels agree, at the best calibration."""
    margins = logit(probabilities.max(axis=1).clip(1e-6, 1 - 1e-6))
    agrees = probabilities.argmax(axis=1) == targets
    by_noise = noise / (probabilities.shape[1] - 1)

    def loss(calibration: Floats) -> float:
        right = expit(calibration[0] * margins + calibration[1])
        agreeing = right * (1 - noise) + (1 - right) * by_noise
        return -float(np.log(np.where(agrees, agreeing, 1 - agreeing) + 1e-12).sum())

    return -float(minimize(loss, [1.0, 0.0]).fun)


def _noise_rate(probabilities: Floats, targets: Ints) -> float:
    """The share of wrong labels, estimated where the model is surest and so nearly always right."""
    predicted = probabilities.argmax(axis=1)
    wrong = 0.0
    for label in np.unique(predicted):
        rows = np.flatnonzero(predicted == label)
        surest = rows[
            np.argsort(-probabilities[rows, label])[: max(1, int(_SUREST_SHARE * len(rows)))]
        ]
        wrong += (targets[surest] != label).mean() * len(rows)
    return float(wrong / len(targets))


def _noise_floors(targets: Ints, classes: int, noise: float) -> Floats:
    """For each label, the probability that noise alone gives it to a row."""
    shares = np.bincount(targets, minlength=classes) / len(targets)
    floors: Floats = noise / (classes - 1) * np.minimum(1, shares * classes)
    return floors
