"""Whether a model's confidence can be believed."""

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.tasks.classification.figures import Calibration

BINS = 15


def _bins(confidence: Floats) -> Ints:
    return np.searchsorted(np.arange(1, BINS) / BINS, confidence)


def ece(weights: Floats, confidence: Floats, correct: Masks) -> Floats:
    """The expected calibration error under each row of weights."""
    # One row for each text, with its accuracy less its confidence in the column of its bin.
    gaps = np.eye(BINS)[_bins(confidence)] * (correct - confidence)[:, None]
    errors: Floats = np.abs(weights @ gaps).sum(axis=1) / weights.sum(axis=1)
    return errors


def calibration(confidence: Floats, correct: Masks) -> Calibration:
    """The rows, mean confidence and accuracy of each bin."""
    bins = _bins(confidence)
    members = [bins == i for i in range(BINS)]
    return Calibration(
        counts=[int(rows.sum()) for rows in members],
        confidence=[float(confidence[rows].mean()) if rows.any() else None for rows in members],
        accuracy=[correct[rows].mean() if rows.any() else None for rows in members],
    )
