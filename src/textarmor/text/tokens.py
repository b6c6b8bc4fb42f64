"""Many texts as one array of token ids. In bulk, Python reads each distinct word only once."""

import string
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
lazy import pyarrow as pa
lazy from pyarrow import compute
lazy from scipy import sparse

from textarmor.core.arrays import Ints

_BULK = 2_000_000  # with this many characters or more, Arrow is faster than a plain loop
_BLOCK = 12_000_000  # characters that Arrow gets at a time
_BREAKS = bytes(c for c in range(128) if chr(c) not in f"{string.ascii_letters}{string.digits}_")

LOWER = bytes(range(256)).lower()
"""A byte table that puts ASCII in lower case."""
WORDS_ONLY = LOWER.translate(bytes.maketrans(_BREAKS, b" " * len(_BREAKS)))
"""Like `LOWER`, but each ASCII character that is no part of a word becomes a space."""

Numberer = Callable[[str], Iterable[int]]
"""Gives the token ids of a text."""


class Sequences(NamedTuple):
    """The token ids of many texts, end to end."""

    ids: Ints
    bounds: Ints
    """Where each text starts in `ids`, and where the last one ends."""

    def rows(self) -> list[Ints]:
        """The ids of each text."""
        return [self.ids[start:end] for start, end in pairwise(self.bounds.tolist())]

    def matrix(self, width: int) -> sparse.csr_array:
        """A sparse matrix of shape (texts, width), with a 1 for each token in its id's column.

        A product with it sums over each text's tokens.
        """
        ones = np.ones(len(self.ids), np.int32)
        return sparse.csr_array((ones, self.ids, self.bounds), (len(self.bounds) - 1, width))


def bounds_of(lengths: Iterable[int]) -> Ints:
    """Where pieces of these lengths start when they lie end to end, and where the last ends."""
    bounds = np.cumsum([0, *lengths])
    return bounds.astype(np.int32) if bounds[-1] < 2**31 else bounds


def sequences(texts: Sequence[str], ids_of: Numberer, fold: bytes = WORDS_ONLY) -> Sequences:
    """The token ids of all the texts.

    Args:
        texts: The texts to number.
        ids_of: Gives a text's ids. They must stay the same if the text is first translated by
            `fold`, or is split at white space and numbered piece by piece.
        fold: A table for `bytes.translate`. It merges spellings, and so saves calls of `ids_of`.
    """
    ends = np.cumsum(list(map(len, texts)))
    if not texts or ends[-1] < _BULK:
        return _one_by_one(texts, ids_of)
    # A new block starts with each text that crosses a multiple of `_BLOCK` characters.
    cuts = [0, *np.flatnonzero(np.diff(ends // _BLOCK)) + 1, len(texts)]
    blocks = [_in_bulk(texts[start:end], ids_of, fold) for start, end in pairwise(cuts)]
    ids, lengths = zip(*blocks, strict=True)
    return Sequences(np.concatenate(ids), bounds_of(chain(*lengths)))


def _one_by_one(texts: Iterable[str], ids_of: Numberer) -> Sequences:
    ids: list[int] = []
    bounds = [0]
    for text in texts:
        ids += ids_of(text)
        bounds.append(len(ids))
    return Sequences(np.fromiter(ids, np.int32, len(ids)), np.array(bounds, np.int32))


def _in_bulk(texts: Sequence[str], ids_of: Numberer, fold: bytes) -> tuple[Ints, list[int]]:
    """The ids end to end, and the number of them in each text.

    Texts are split at white space into chunks, and `ids_of` is called once for each distinct chunk.
    """
    # Arrays are made from buffers, since Arrow's other ways import pandas.
    folded = [text.encode(errors="replace").translate(fold) for text in texts]
    offsets = pa.py_buffer(bounds_of(map(len, folded)))
    strings = pa.StringArray.from_buffers(len(texts), offsets, pa.py_buffer(b"".join(folded)))
    pool = pa.system_memory_pool()  # Arrow's default pool would hold on to what it frees
    chunks = compute.ascii_split_whitespace(strings, memory_pool=pool)
    encoded = compute.dictionary_encode(chunks.values, memory_pool=pool)
    distinct = _one_by_one(encoded.dictionary.to_pylist(), ids_of)
    table = pa.ListArray.from_arrays(_arrow_array(distinct.bounds), _arrow_array(distinct.ids))
    chunk_ids = compute.take(table, encoded.indices, memory_pool=pool)
    # `chunks.offsets` bounds each text in chunks, and `chunk_ids.offsets` each chunk in ids.
    ends = np.from_dlpack(compute.take(chunk_ids.offsets, chunks.offsets))
    return np.asarray(np.from_dlpack(chunk_ids.values), np.int32), np.diff(ends).tolist()


def _arrow_array(numbers: Ints) -> pa.Array:
    return pa.Array.from_buffers(pa.int32(), len(numbers), [None, pa.py_buffer(numbers)])
