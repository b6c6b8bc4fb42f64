"""Length-sorted batches under a token budget."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from textarmor.core.model import Ints

Text = str | tuple[str, str]


class Tokens(NamedTuple):
    ids: Sequence[int] | Ints
    segments: Sequence[int] | None = None


class Window(NamedTuple):
    """A stretch of a long text that fits a network, with each token's span in the whole text."""

    tokens: Tokens
    spans: Ints


def batches(lengths: Sequence[int], budget: int, padding: int) -> Iterator[list[int]]:
    """Indices in batches whose padded size is within the budget, with at most so much `padding`."""
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        padded = (len(batch) + 1) * lengths[index]
        if batch and (padded > budget or padded - tokens - lengths[index] > padding):
            yield batch
            batch, tokens = [], 0
        batch.append(index)
        tokens += lengths[index]
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int] | Ints], value: int = 0, left: bool = False) -> Ints:
    padded = np.full((len(rows), max(1, *map(len, rows))), value, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        start = len(target) - len(row) if left else 0
        target[start : start + len(row)] = row
    return padded
