"""Which test rows the audit that ends `harden` attacks."""

from collections import Counter
from dataclasses import replace

import numpy as np

from textarmor.core.dataset import Dataset, Example
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.table import task_of

_ROWS_PER_CLASS = 50
_FEWEST_PER_CLASS = 10
_USUAL_MOST_ROWS = 200


def default_rows(data: Dataset) -> int:
    """50 rows of each class. With more than four classes, 200 in all, but at least 10 of each."""
    classes = len({stratum for _, stratum in _attackable(data)})
    usual = min(_ROWS_PER_CLASS * classes, _USUAL_MOST_ROWS)
    return max(usual, _FEWEST_PER_CLASS * classes)


def balanced_sample(data: Dataset, rows: int) -> Dataset:
    """As many rows of each class. Where a class runs out, the others make up the number."""
    taken: Counter[str | None] = Counter()
    ranked = []
    candidates = _attackable(data)
    for index in np.random.default_rng(0).permutation(len(candidates)):
        example, stratum = candidates[index]
        taken[stratum] += 1
        ranked.append((taken[stratum], example))
    # Sorting by rank within the class takes every class's first row, then every second, and so on.
    chosen = (example for _, example in sorted(ranked)[:rows])
    return replace(data, examples=tuple(sorted(chosen)))


def of_class(data: Dataset, name: str | None) -> Dataset:
    """The rows that have the class, or all of them if none is named."""
    task = task_of(data)
    examples = (each for each in data.examples if task.is_chosen(each, name, None))
    return replace(data, examples=tuple(examples))


def _attackable(data: Dataset) -> list[tuple[Example, str | None]]:
    """The examples that give an attack an aim, each with its stratum."""
    task = task_of(data)
    is_attackable = hardening_of(task).is_attackable
    with_strata = zip(data.examples, task.strata(data), strict=True)
    return [(example, stratum) for example, stratum in with_strata if is_attackable(example)]
