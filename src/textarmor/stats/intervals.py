"""95% intervals: Wilson's for rates, and the percentile bootstrap for everything else."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.records import Interval

_Z = 1.959963984540054
_RESAMPLES = 1000
_LARGE = 20_000  # rows times the passes over them, from which 200 resamples must do

Statistics = Callable[[Floats], Mapping[str, Floats]]
"""From row weights of shape (resamples, rows) to named figures of shape (resamples,)."""


def wilson(hits: int, total: int) -> Interval:
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return (centre - half if hits else 0.0), (centre + half if hits < total else 1.0)


def rates(**counts: tuple[int, int]) -> tuple[dict[str, float | None], dict[str, Interval]]:
    """Each `(hits, total)` as a rate with its interval. A rate of nothing is None."""
    return (
        {name: hits / total if total else None for name, (hits, total) in counts.items()},
        {name: wilson(hits, total) for name, (hits, total) in counts.items() if total},
    )


def bootstrap(
    statistics: Statistics, rows: int, passes: int = 1
) -> tuple[dict[str, float | None], dict[str, Interval]]:
    """Each figure on the rows as they are, and its interval. NaN means that it is undefined."""
    rng = np.random.default_rng(0)
    resamples = _RESAMPLES if rows * passes < _LARGE else 200
    step = max(1, 1_000_000 // rows)
    with np.errstate(invalid="ignore", divide="ignore"):
        plain = statistics(np.ones((1, rows)))
        chunks = []
        for done in range(0, resamples, step):
            picks = rng.integers(rows, size=(min(step, resamples - done), rows))
            chunks.append(
                statistics(np.stack([np.bincount(p, minlength=rows) for p in picks]) * 1.0)
            )
    values = {
        name: None if np.isnan(value[0]) else float(value[0]) for name, value in plain.items()
    }
    intervals = {}
    for name in (name for name, value in values.items() if value is not None):
        low, high = np.nanpercentile(np.concatenate([c[name] for c in chunks]), [2.5, 97.5])
        intervals[name] = float(low), float(high)
    return values, intervals


def weighted_mean(weights: Floats, values: Floats) -> Floats:
    """Over the rows whose value is not NaN."""
    known = ~np.isnan(values)
    means: Floats = weights @ np.where(known, values, 0) / (weights @ known)
    return means
