"""How explanations differ between models, and how focused they are.

Drift is 1 − cosine between two models' word weights. Its noise floor is the drift among clean
models, which differ only by chance.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.records import Figures
from textarmor.stats.intervals import bootstrap, weighted_mean

Explained = Sequence[Floats]
"""One model's word weights for each text."""

# Clean models differ from each other by varying amounts, so just above the floor is not enough.
_FLOOR_FACTOR = 1.25
_NO_DRIFT = 1e-6
_FEWEST_TEXTS = 5
_SPREAD_SHARE = 0.05


class Drift(Figures):
    """How far a model's explanations are from those of clean models."""

    drift: float | None = None
    """The mean of 1 − cosine between their word weights. It is unknown without a baseline."""
    floor: float | None = None
    """The drift among clean models. It is unknown without two clean models that differ."""
    exceeds_floor: bool | None = None
    """Whether the drift is clearly above the floor. It needs a floor, and five texts."""


def shares(weights: Floats) -> Floats:
    """Each word's share of the absolute weight."""
    sizes: Floats = np.abs(weights) / (np.abs(weights).sum() or 1)
    return sizes


def entropy(weights: Floats) -> float:
    """The entropy of the words' shares, in nats."""
    parts = shares(weights)
    positive = parts[parts > 0]
    return abs(float(positive @ np.log(positive)))


def spread(weights: Floats) -> int:
    """How many words have at least 5% of the largest weight."""
    sizes = np.abs(weights)
    return int(np.count_nonzero((sizes >= _SPREAD_SHARE * sizes.max(initial=0)) & (sizes > 0)))


def drift(first: Floats, second: Floats) -> float:
    """1 − cosine between two explanations. It is 0 if both are all zeros, and 1 if only one is."""
    if not (first.any() and second.any()):
        return float(first.any() or second.any())
    return max(0.0, 1 - float(first @ second / np.linalg.norm(first) / np.linalg.norm(second)))


def drifts(pairs: Sequence[tuple[Explained, Explained]]) -> Floats:
    """The drift between each pair of models on each text, of shape (pairs, texts)."""
    return np.array([[drift(a, b) for a, b in zip(*pair, strict=True)] for pair in pairs])


def against_floor(observed: Floats, clean: Sequence[Explained], texts: Sequence[int] = ()) -> Drift:
    """Weigh each text's drift against that among clean models which differ only by chance.

    Where a text has an explanation for each of its labels, `texts` numbers the text of each.
    One text's explanations are not independent, so the text counts once, with their mean drift.
    """
    among_clean = drifts(list(combinations(clean, 2)))
    if texts:
        observed = _mean_by_text(observed, texts)
        among_clean = np.array([_mean_by_text(pair, texts) for pair in among_clean])
    has_floor = among_clean.size > 0 and among_clean.mean() > _NO_DRIFT
    series = {"drift": observed}
    if has_floor:
        series["floor"] = among_clean.mean(axis=0)
        series["excess"] = observed - _FLOOR_FACTOR * series["floor"]
    means, intervals = bootstrap(
        lambda weights: {name: weighted_mean(weights, values) for name, values in series.items()},
        len(observed),
    )
    exceeds = None
    if has_floor and len(observed) >= _FEWEST_TEXTS:
        lowest_excess, _ = intervals["excess"]
        above_every_pair = observed.mean() > among_clean.mean(axis=1).max()
        exceeds = bool(lowest_excess > 0 and above_every_pair)
    intervals.pop("excess", None)
    return Drift(
        drift=means["drift"], floor=means.get("floor"), exceeds_floor=exceeds, intervals=intervals
    )


def _mean_by_text(values: Floats, texts: Sequence[int]) -> Floats:
    _, groups, sizes = np.unique(texts, return_inverse=True, return_counts=True)
    means: Floats = np.bincount(groups, values) / sizes
    return means
