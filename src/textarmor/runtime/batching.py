"""Length-sorted batches under a token budget."""

from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Ints, Masks


class Tokens(NamedTuple):
    """One input of a network."""

    ids: Sequence[int] | Ints
    segments: Sequence[int] | None = None
    """Which text of a pair each token belongs to, for a network that takes `token_type_ids`."""


class Window(NamedTuple):
    """A stretch of a long text that fits a network, with each token's span in the whole text."""

    tokens: Tokens
    spans: Ints


def batches(lengths: Sequence[int], budget: int, padding: int) -> Iterator[list[int]]:
    """Group the indices of rows, shortest first.

    Args:
        lengths: The number of tokens in each row.
        budget: The most tokens in a padded batch. A longer row gets a batch of its own.
        padding: The most tokens of padding in a batch.
    """
    batch: list[int] = []
    tokens = 0
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index]
        padded_size = (len(batch) + 1) * length
        wasted = padded_size - tokens - length
        if batch and (padded_size > budget or wasted > padding):
            yield batch
            batch = []
            tokens = 0
        batch.append(index)
        tokens += length
    if batch:
        yield batch


def filled(rows: Sequence[Sized]) -> Masks:
    """The attention mask of the rows once they are padded: true at tokens, false at padding."""
    lengths = np.array([len(row) for row in rows])[:, None]
    mask: Masks = np.arange(lengths.max(initial=1)) < lengths
    return mask


def pad(rows: Sequence[Sequence[int] | Ints], value: int = 0) -> Ints:
    """The rows as one matrix, padded on the right so that no token's position moves."""
    mask = filled(rows)
    padded = np.full(mask.shape, value, dtype=np.int64)
    padded[mask] = np.concatenate(rows)
    return padded
