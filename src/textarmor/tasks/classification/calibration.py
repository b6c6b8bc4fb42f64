"""Whether a model's confidence can be believed."""

import numpy as np
from numpy.typing import NDArray

from textarmor.core.arrays import Floats, Ints
from textarmor.tasks.classification.figures import Calibration

BINS = 15


def _bins(confidence: Floats) -> Ints:
    return np.searchsorted(np.arange(1, BINS) / BINS, confidence)


def ece(weights: Floats, confidence: Floats, correct: NDArray[np.bool_]) -> Floats:
    """The expected calibration error under each row of weights."""
    gaps = np.eye(BINS)[_bins(confidence)] * (correct - confidence)[:, None]
    errors: Floats = np.abs(weights @ gaps).sum(axis=1) / weights.sum(axis=1)
    return errors


def calibration(confidence: Floats, correct: NDArray[np.bool_]) -> Calibration:
    members = [_bins(confidence) == i for i in range(BINS)]
    return Calibration(
        counts=[int(rows.sum()) for rows in members],
        confidence=[float(confidence[rows].mean()) if rows.any() else None for rows in members],
        accuracy=[correct[rows].mean() if rows.any() else None for rows in members],
    )
