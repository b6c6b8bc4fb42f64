"""Which test rows the audit that ends `harden` attacks."""

from collections import Counter
from dataclasses import replace

import numpy as np

from textarmor.core.dataset import Dataset

_ROWS_PER_CLASS = 50
_FEWEST_PER_CLASS = 10
_USUAL_MOST_ROWS = 200


def default_rows(data: Dataset) -> int:
    """50 rows of each class. With more than four classes, 200 in all, but at least 10 of each."""
    classes = len({example.stratum for example in data.examples})
    usual = min(_ROWS_PER_CLASS * classes, _USUAL_MOST_ROWS)
    return max(usual, _FEWEST_PER_CLASS * classes)


def balanced_sample(data: Dataset, rows: int) -> Dataset:
    """As many rows of each class. Where a class runs out, the others make up the number."""
    taken: Counter[str | None] = Counter()
    ranked = []
    for index in np.random.default_rng(0).permutation(len(data.examples)):
        example = data.examples[index]
        taken[example.stratum] += 1
        ranked.append((taken[example.stratum], example))
    chosen = (example for _, example in sorted(ranked)[:rows])
    return replace(data, examples=tuple(sorted(chosen)))
