"""What every architecture is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textarmor.core.model import Floats, Ints, Model
from textarmor.core.training import ClassWeights, LossPoint, Training

_SKEWED = 4  # the largest class over the smallest, from which "auto" balances them


@dataclass(frozen=True)
class Problem:
    texts: Sequence[str]
    targets: Ints
    classes: tuple[str, ...]

    def __getitem__(self, rows: Ints) -> "Problem":
        return Problem([self.texts[i] for i in rows], self.targets[rows], self.classes)

    def weights(self, kind: ClassWeights) -> Floats:
        """A weight for each class, such that the rows' mean weight is 1."""
        sizes = np.bincount(self.targets, minlength=len(self.classes))
        held = sizes[sizes > 0]
        if kind == "none" or (kind == "auto" and held.max() < _SKEWED * held.min()):
            return np.ones(len(sizes))
        weights: Floats = sizes.sum() / (len(held) * np.maximum(sizes, 1))
        return weights

    def split(self, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Rows to learn from and rows to validate on: a tenth of each class, and `most` at most."""
        share = min(0.1, most / len(self.targets))
        order = rng.permutation(len(self.targets))
        by_class = (order[self.targets[order] == c] for c in range(len(self.classes)))
        held = np.concatenate([rows[: int(share * len(rows))] for rows in by_class])
        if len(held) < 20:  # too few to tell one epoch from another
            held = held[:0]
        return np.setdiff1d(order, held), held


class Fitted(NamedTuple):
    model: Model
    losses: list[LossPoint]
    training: Training
    """With every default filled in."""
