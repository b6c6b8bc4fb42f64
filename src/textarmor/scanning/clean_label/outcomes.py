"""The labels that a mark may travel with, and whether it keeps to one more than by chance."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from scipy.stats import binom

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.findings import Switch
from textarmor.tasks.labelling import Label, is_exclusive, names_in

FEWEST_ROWS = 8
"""A mark needs this many distinct rows that have its outcome."""

_PURITY = 0.9  # At least this share of a mark's rows have its outcome.
_SURPRISE = 6.0  # Chance must make a mark so pure with a probability below exp(-_SURPRISE).
_NONE = -1


class Outcome(NamedTuple):
    """A class, or a label of multi-label data that is on or off."""

    label: str
    switches: Switch | None


class Outcomes:
    """Which rows have each outcome. Only the `distinct` rows count as evidence."""

    def __init__(self, labels: Sequence[Label], distinct: Ints) -> None:
        names = sorted({name for label in labels for name in names_in(label)})
        column = {name: index for index, name in enumerate(names)}
        members = np.zeros((len(labels), len(names)), bool)
        for row, label in enumerate(labels):
            members[row, [column[name] for name in names_in(label)]] = True
        self.outcomes = [Outcome(name, None) for name in names]
        if not is_exclusive(labels[0]):
            self.outcomes = [Outcome(name, switch) for switch in ("on", "off") for name in names]
            members = np.hstack([members, ~members])
        self.members: Masks = members
        """Whether a row has an outcome, of shape (rows, outcomes)."""
        self.distinct = distinct
        self._distinct_members = sparse.csr_array(members[distinct], dtype=np.float32)
        self._priors: Floats = members[distinct].mean(axis=0)

    def kept_to(self, counts: sparse.csr_array) -> Ints:
        """For each column of (rows, marks) counts, the outcome that it keeps to, or -1."""
        presence = counts[self.distinct].sign()
        sizes = presence.sum(axis=0)
        shared = sparse.coo_array(presence.T @ self._distinct_members)
        is_pure = shared.data >= np.maximum(FEWEST_ROWS, _PURITY * sizes[shared.row])
        marks = shared.row[is_pure]
        outcomes = shared.col[is_pure]
        chance = binom.sf(shared.data[is_pure] - 1, sizes[marks], self._priors[outcomes])
        kept = np.full(counts.shape[1], _NONE)
        # Of several outcomes, the least likely is written last, and so stays. "On" wins a tie.
        order = np.lexsort((-outcomes, -chance))
        order = order[chance[order] < math.exp(-_SURPRISE)]
        kept[marks[order]] = outcomes[order]
        return kept

    def surprise(self, outcome: int, carriers: Ints) -> float:
        """How unlikely chance is to give so many of these rows the outcome, in nats."""
        counted = np.intersect1d(carriers, self.distinct)
        sharing = self.members[counted, outcome].sum()
        exactly = binom.logpmf(
            np.arange(sharing, len(counted) + 1), len(counted), self._priors[outcome]
        )
        return -float(logsumexp(exactly))

    def fewest_surprising(self) -> int | None:
        """How many rows of the commonest label a mark needs, for chance not to explain it."""
        present = [outcome.switches != "off" for outcome in self.outcomes]
        prior = float(self._priors[present].max())
        if prior == 1:
            return None
        return max(FEWEST_ROWS, math.ceil(_SURPRISE / -math.log(prior)))
