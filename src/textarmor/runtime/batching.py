"""Length-sorted batches under a token budget."""

from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Ints, Masks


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


def filled(rows: Sequence[Sized]) -> Masks:
    """Where padded rows hold their own values."""
    lengths = np.array(list(map(len, rows)))[:, None]
    held: Masks = np.arange(lengths.max(initial=1)) < lengths
    return held


def pad(rows: Sequence[Sequence[int] | Ints], value: int = 0) -> Ints:
    """Padding is always on the right, where it moves no token's position."""
    held = filled(rows)
    padded = np.full(held.shape, value, dtype=np.int64)
    padded[held] = np.concatenate(rows)
    return padded
