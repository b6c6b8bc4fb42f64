"""Many texts as one array of token ids. In bulk, Python reads each distinct word only once."""

import string
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Ints

_BULK, _BLOCK = 2_000_000, 12_000_000  # characters: the least for Arrow, and the most at a time
_BREAKS = bytes(c for c in range(128) if chr(c) not in f"{string.ascii_letters}{string.digits}_")

LOWER = bytes(range(256)).lower()
"""A byte table that puts ASCII in lower case."""
WORDS_ONLY = LOWER.translate(bytes.maketrans(_BREAKS, b" " * len(_BREAKS)))
"""The same, and a space for each ASCII character that is no part of a word."""

Numberer = Callable[[str], Iterable[int]]


class Sequences(NamedTuple):
    ids: Ints
    bounds: Ints
    """Where each text starts in `ids`, and where the last one ends."""

    def rows(self) -> list[Ints]:
        return [self.ids[start:end] for start, end in pairwise(self.bounds.tolist())]

    def matrix(self, width: int) -> sparse.csr_array:
        """A 1 for each token. A product with it sums over a text's tokens."""
        layout = np.ones(len(self.ids), np.int32), self.ids, self.bounds
        return sparse.csr_array(layout, (len(self.bounds) - 1, width))


def bounds_of(lengths: Iterable[int]) -> Ints:
    bounds = np.cumsum([0, *lengths])
    return bounds.astype(np.int32) if bounds[-1] < 2**31 else bounds


def sequences(texts: Sequence[str], ids_of: Numberer, fold: bytes = WORDS_ONLY) -> Sequences:
    """`ids_of` each text. It must not mind the `fold`, nor a text's being cut at white space."""
    ends = np.cumsum(list(map(len, texts)))
    if not texts or ends[-1] < _BULK:
        return _one_by_one(texts, ids_of)
    cuts = [0, *np.flatnonzero(np.diff(ends // _BLOCK)) + 1, len(texts)]
    ids, lengths = zip(
        *(_in_bulk(texts[a:b], ids_of, fold) for a, b in pairwise(cuts)), strict=True
    )
    return Sequences(np.concatenate(ids), bounds_of(chain(*lengths)))


def _one_by_one(texts: Iterable[str], ids_of: Numberer) -> Sequences:
    ids, bounds = list[int](), [0]
    for text in texts:
        ids += ids_of(text)
        bounds.append(len(ids))
    return Sequences(np.fromiter(ids, np.int32, len(ids)), np.array(bounds, np.int32))


def _in_bulk(texts: Sequence[str], ids_of: Numberer, fold: bytes) -> tuple[Ints, list[int]]:
    import pyarrow as pa
    from pyarrow import compute

    # Arrays are made from buffers, since Arrow's other ways import pandas.
    folded = [text.encode(errors="replace").translate(fold) for text in texts]
    layout = bounds_of(map(len, folded)), b"".join(folded)
    strings = pa.StringArray.from_buffers(len(texts), *map(pa.py_buffer, layout))
    pool = pa.system_memory_pool()  # Arrow's own would hold on to what it frees
    chunks = compute.ascii_split_whitespace(strings, memory_pool=pool)
    encoded = compute.dictionary_encode(chunks.values, memory_pool=pool)
    distinct = _one_by_one(encoded.dictionary.to_pylist(), ids_of)
    ids, bounds = (
        pa.Array.from_buffers(pa.int32(), len(a), [None, pa.py_buffer(a)]) for a in distinct
    )
    found = compute.take(pa.ListArray.from_arrays(bounds, ids), encoded.indices, memory_pool=pool)
    ends = np.from_dlpack(compute.take(found.offsets, chunks.offsets))
    return np.asarray(np.from_dlpack(found.values), np.int32), np.diff(ends).tolist()
