"""The labels that a mark may travel with, and whether it keeps to one more than by chance."""

import math
from collections.abc import Sequence
from itertools import compress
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
_COMMON_LABEL = 0.02  # Nearly any phrase keeps away from a rarer label, which shows nothing.
_NONE = -1


class Outcome(NamedTuple):
    """A class, or a label of multi-label data that is on or off."""

    label: str
    switches: Switch | None


class Outcomes:
    """Which rows have each outcome. Only the `distinct` rows count as evidence."""

    def __init__(self, labels: Sequence[Label], distinct: Ints) -> None:
        kinds = {label: index for index, label in enumerate(dict.fromkeys(labels))}
        names = sorted({name for label in kinds for name in names_in(label)})
        self._kind_of_row = np.array([kinds[label] for label in labels])
        self._table: Masks = np.array([np.isin(names, names_in(label)) for label in kinds])
        self.distinct = distinct
        self.outcomes = [Outcome(name, None) for name in names]
        if not is_exclusive(labels[0]):
            is_common = self._shares() >= _COMMON_LABEL
            self.outcomes = [Outcome(name, "on") for name in names]
            self.outcomes += [Outcome(name, "off") for name in compress(names, is_common)]
            self._table = np.hstack([self._table, ~self._table[:, is_common]])
        self._priors = self._shares()
        table = sparse.csr_array(self._table, dtype=np.float32)
        self._distinct_members = table[self._kind_of_row[distinct]]

    def have(self, outcome: int, rows: Ints | slice = slice(None)) -> Masks:
        """Whether each of these rows has the outcome."""
        have: Masks = self._table[self._kind_of_row[rows], outcome]
        return have

    def _shares(self) -> Floats:
        sizes = np.bincount(self._kind_of_row[self.distinct], minlength=len(self._table))
        shares: Floats = sizes @ self._table / len(self.distinct)
        return shares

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
        sharing = self.have(outcome, counted).sum()
        exactly = binom.logpmf(
            np.arange(sharing, len(counted) + 1), len(counted), self._priors[outcome]
        )
        return -float(logsumexp(exactly))

    def fewest_surprising(self) -> int | None:
        """How many rows of the commonest label a mark needs, for chance not to explain it."""
        present = [outcome.switches != "off" for outcome in self.outcomes]
        prior = float(self._priors[present].max(initial=0))
        if not 0 < prior < 1:
            return None
        return max(FEWEST_ROWS, math.ceil(_SURPRISE / -math.log(prior)))
