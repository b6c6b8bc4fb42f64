"""Whether a difference is more than chance."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from scipy.special import stdtr

from textarmor.core.arrays import Floats
from textarmor.core.records import Interval
from textarmor.stats.intervals import bootstrap, weighted_mean


def welch(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The two-sided p-value. There is none with a single seed, or with no variance at all."""
    if min(len(first), len(second)) < 2:
        return None
    a, b = variance(first) / len(first), variance(second) / len(second)
    if not a + b:
        return None
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return float(2 * stdtr(freedom, -abs(fmean(first) - fmean(second)) / math.sqrt(a + b)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    corrected, highest = list(p_values), 0.0
    for rank, (p, index) in enumerate(ranked):
        corrected[index] = highest = max(highest, min(1.0, (len(ranked) - rank) * p))
    return corrected


def paired_interval(first: Floats, second: Floats) -> Interval:
    """The 95% interval of the mean of `first − second`, resampling the rows that they share."""
    gaps = first - second
    return bootstrap(lambda weights: {"gap": weighted_mean(weights, gaps)}, len(gaps))[1]["gap"]
