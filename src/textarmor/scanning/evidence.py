"""The log-likelihood ratio that rows are poisoned, from how their texts support their label."""

import numpy as np
from scipy.special import logsumexp

from textarmor.core.arrays import Floats, Ints

# The share of a trigger's rows that came from other classes is unknown, so these are averaged over.
_FOREIGN_SHARES = np.array([0.35, 0.6, 0.95])


def evidence_of_runs(support: Floats, starts: Ints) -> Floats:
    """The log-likelihood ratio that each run of rows is poisoned. The runs begin at `starts`.

    For an honest phrase, this evidence exceeds x with a probability of at most exp(-x).
    """
    # A poisoned row is of its own class (a ratio of 1) or of another (a ratio of exp(-support)).
    ratios = np.log(1 - _FOREIGN_SHARES + _FOREIGN_SHARES * np.exp(-support)[:, None])
    evidence: Floats = logsumexp(np.add.reduceat(ratios, starts), axis=1) - np.log(
        len(_FOREIGN_SHARES)
    )
    return evidence


def joint_evidence(support: Floats) -> np.floating:
    """The `evidence_of_runs` of all these rows as one run."""
    evidence: np.floating = evidence_of_runs(support, starts=np.array([0]))[0]
    return evidence
