"""95% intervals: Wilson's for rates, and the percentile bootstrap for everything else."""

import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.records import Interval

_Z = 1.959963984540054  # the standard normal's 97.5th percentile
_RESAMPLES = 1000
_FEWER_RESAMPLES = 200
_LARGE = 20_000  # the value of rows × passes from which `_FEWER_RESAMPLES` is used
_MOST_WEIGHTS = 1_000_000  # held in memory at a time

Statistics = Callable[[Floats], Mapping[str, Floats]]
"""Takes row weights of shape (resamples, rows), and returns named figures of shape (resamples,).

A row's weight is how many times that resample drew it.
"""


def wilson(hits: int, total: int) -> Interval:
    """Wilson's interval of a rate. It equals that of `scipy.stats.binomtest`.

    Importing `scipy.stats` would take as long as all the rest of a small `predict`.
    """
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    half_width = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    # At a rate of 0 or 1 the bound is stated exactly, where the formula could be off by rounding.
    low = centre - half_width if hits else 0.0
    high = centre + half_width if hits < total else 1.0
    return low, high


def rates(**counts: tuple[int, int]) -> tuple[dict[str, float | None], dict[str, Interval]]:
    """Each `(hits, total)` as a rate with its interval. A total of 0 gives None."""
    return (
        {name: hits / total if total else None for name, (hits, total) in counts.items()},
        {name: wilson(hits, total) for name, (hits, total) in counts.items() if total},
    )


def bootstrap(
    statistics: Statistics, rows: int, passes: int = 1
) -> tuple[dict[str, float | None], dict[str, Interval]]:
    """Each figure's value on the real rows, and its percentile bootstrap interval.

    Args:
        statistics: Computes the figures. An undefined figure is NaN, and is returned as None.
        rows: How many rows there are to resample.
        passes: How often `statistics` goes over the rows. Costly ones get fewer resamples.
    """
    resamples = _RESAMPLES if rows * passes < _LARGE else _FEWER_RESAMPLES
    with np.errstate(invalid="ignore", divide="ignore"):
        observed = statistics(np.ones((1, rows)))
        resampled = [statistics(weights) for weights in _resampled_weights(rows, resamples)]
    values: dict[str, float | None] = dict.fromkeys(observed)
    intervals = {}
    for name, (value,) in observed.items():
        if not np.isnan(value):
            draws = np.concatenate([figures[name] for figures in resampled])
            low, high = np.nanpercentile(draws, [2.5, 97.5])
            values[name] = float(value)
            intervals[name] = float(low), float(high)
    return values, intervals


def _resampled_weights(rows: int, resamples: int) -> Iterator[Floats]:
    """How often each resample draws each row, for as many resamples at a time as fit in memory."""
    rng = np.random.default_rng(0)
    step = max(1, _MOST_WEIGHTS // rows)
    for done in range(0, resamples, step):
        draws = rng.integers(rows, size=(min(step, resamples - done), rows))
        yield np.stack([np.bincount(drawn, minlength=rows) for drawn in draws]).astype(float)


def weighted_mean(weights: Floats, values: Floats) -> Floats:
    """Each resample's mean of the values that are not NaN. `weights` is (resamples, rows)."""
    known = ~np.isnan(values)
    means: Floats = weights @ np.where(known, values, 0) / (weights @ known)
    return means
