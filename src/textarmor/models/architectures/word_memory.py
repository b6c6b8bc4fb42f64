"""The words of texts that have been read, so that many models split a text only once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, filterfalse

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Ints
from textarmor.text.tokens import sequences


class WordMemory:
    """Each text's words, and one sparse matrix of their counts that grows in place."""

    def __init__(self, split: Callable[[str], list[str]]) -> None:
        self._split = split
        self.clear()

    def clear(self) -> None:
        """Forget every text."""
        self.ids: defaultdict[str, int] = defaultdict(count().__next__)
        """The column of each word. Looking up a new word gives it the next free column."""
        self.rows: dict[str, int] = {}
        """The row of each text."""
        self._sequences: list[Ints] = []
        self._counts: Ints = np.zeros(1, np.int32)
        self._columns: Ints = np.zeros(1, np.int32)
        self._starts: Ints = np.zeros(1, np.int32)

    def holds(self, texts: Iterable[str]) -> bool:
        """Whether every one of the texts has been added."""
        return all(map(self.rows.__contains__, texts))

    def add(self, texts: Iterable[str]) -> None:
        """Read those of the texts that are new."""
        new = list(dict.fromkeys(filterfalse(self.rows.__contains__, texts)))
        if not new:
            return
        words = sequences(new, lambda text: map(self.ids.__getitem__, self._split(text)))
        width = len(self.ids) + 1
        # Multiplying by the identity sums repeated words. It also orders a row's entries by its
        # text alone, so that no later sum depends on which other texts are remembered.
        bags = words.matrix(width) @ sparse.eye_array(width, dtype=np.int32, format="csr")
        used = int(self._starts[len(self.rows)])
        self._columns = _extended(self._columns, used, bags.indices)
        self._counts = _extended(self._counts, used, bags.data)
        self._starts = _extended(self._starts, len(self.rows), used + bags.indptr)
        self.rows |= zip(new, count(len(self.rows)))
        self._sequences += words.rows()

    def bags(self, texts: Sequence[str]) -> sparse.csr_array:
        """The texts' counts of every word, and one more column that is empty."""
        starts = self._starts[: len(self.rows) + 1]
        shape = len(self.rows), len(self.ids) + 1
        matrix = sparse.csr_array((self._counts, self._columns, starts), shape)
        return matrix[np.fromiter(map(self.rows.__getitem__, texts), np.intp, len(texts))]

    def sequence(self, text: str) -> Ints:
        """The columns of the text's words, in their order."""
        return self._sequences[self.rows[text]]


def _extended(buffer: Ints, used: int, values: Ints) -> Ints:
    """The buffer with the values after its first `used` ones. It grows by half when it is full."""
    end = used + len(values)
    if end > len(buffer):
        larger = np.empty(end + end // 2, np.int32)
        larger[:used] = buffer[:used]
        buffer = larger
    buffer[used:end] = values
    return buffer
