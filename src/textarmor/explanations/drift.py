"""How explanations differ between models, and how focused they are."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.records import Figures
from textarmor.stats.intervals import bootstrap, weighted_mean

Explained = Sequence[Floats]
"""One model's word weights for each text."""

_MARGIN = (
    1.25  # clean models differ from each other by varying amounts, so just above is not enough
)
_NO_DRIFT = 1e-6
_FEWEST_TEXTS = 5


def shares(weights: Floats) -> Floats:
    sizes: Floats = np.abs(weights) / (np.abs(weights).sum() or 1)
    return sizes


def entropy(weights: Floats) -> float:
    parts = shares(weights)
    return abs(float(parts[parts > 0] @ np.log(parts[parts > 0])))


def spread(weights: Floats) -> int:
    """How many words have at least 5% of the largest weight."""
    sizes = np.abs(weights)
    return int(np.count_nonzero((sizes >= 0.05 * sizes.max(initial=0)) & (sizes > 0)))


def drift(first: Floats, second: Floats) -> float:
    """1 − cosine. Two explanations that are both empty agree."""
    if not (first.any() and second.any()):
        return float(first.any() or second.any())
    return max(0.0, 1 - float(first @ second / np.linalg.norm(first) / np.linalg.norm(second)))


def drifts(pairs: Sequence[tuple[Explained, Explained]]) -> Floats:
    """Of shape (pairs of models, texts)."""
    return np.array([[drift(a, b) for a, b in zip(*pair, strict=True)] for pair in pairs])


def against_floor(observed: Floats, clean: Sequence[Explained]) -> Drift:
    """Weigh each text's drift against that among clean models which differ only by chance."""
    series = {"drift": observed}
    among = drifts(list(combinations(clean, 2)))
    if has_floor := among.size > 0 and among.mean() > _NO_DRIFT:
        series |= {"floor": among.mean(axis=0), "excess": observed - _MARGIN * among.mean(axis=0)}
    values, intervals = bootstrap(
        lambda weights: {name: weighted_mean(weights, v) for name, v in series.items()},
        len(observed),
    )
    exceeds = None
    if has_floor and len(observed) >= _FEWEST_TEXTS:
        exceeds = bool(intervals["excess"][0] > 0 and observed.mean() > among.mean(axis=1).max())
    intervals.pop("excess", None)
    return Drift(
        drift=values["drift"], floor=values.get("floor"), exceeds_floor=exceeds, intervals=intervals
    )


class Drift(Figures):
    drift: float | None = None
    floor: float | None = None
    """The drift among clean models. It is unknown without two that differ."""
    exceeds_floor: bool | None = None
