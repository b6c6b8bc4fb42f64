"""Whether a difference is more than chance."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

lazy from scipy.special import stdtr

from textarmor.core.arrays import Floats
from textarmor.core.records import Interval
from textarmor.stats.intervals import bootstrap, weighted_mean


def welch(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Welch's two-sided p-value. None if a sample has under two values, or if neither varies."""
    if min(len(first), len(second)) < 2:
        return None
    first_error = variance(first) / len(first)  # the squared standard error of its mean
    second_error = variance(second) / len(second)
    error = first_error + second_error
    if error == 0:
        return None
    # The Welch–Satterthwaite degrees of freedom.
    freedom = error**2 / (first_error**2 / (len(first) - 1) + second_error**2 / (len(second) - 1))
    t = abs(fmean(first) - fmean(second)) / math.sqrt(error)
    return float(2 * stdtr(freedom, -t))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """The p-values with Holm's correction for testing them all. None stays None."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    corrected = list(p_values)
    highest = 0.0  # a running maximum keeps the corrected values in the order of the raw ones
    for rank, (p, index) in enumerate(ranked):
        highest = max(highest, min(1.0, (len(ranked) - rank) * p))
        corrected[index] = highest
    return corrected


def paired_interval(first: Floats, second: Floats) -> Interval:
    """The 95% interval of the mean of `first − second`, resampling the rows that they share."""
    gaps = first - second
    _, intervals = bootstrap(lambda weights: {"gap": weighted_mean(weights, gaps)}, len(gaps))
    return intervals["gap"]
