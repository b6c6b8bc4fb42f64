"""The phrases that keep to one outcome, each grown to the longest that its rows share."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Ints
from textarmor.scanning.clean_label.outcomes import FEWEST_ROWS, Outcomes
from textarmor.scanning.corpus import MIX, START, Corpus, Grams

_AGREEMENT = 0.9  # A phrase takes in the next token if this share of its rows have the same one.
_LONGEST = 200  # tokens
_TABLE_BITS = 20
_ROUGH_MIX = np.uint32(0x9E3779B1)


class Mark(NamedTuple):
    """A phrase whose rows keep to one outcome."""

    outcome: int
    positions: Ints
    """Where it starts in the corpus's `ids`: once for each distinct row that has the outcome."""
    length: int
    """Its number of tokens."""

    def tokens(self, corpus: Corpus) -> list[int]:
        """Its token ids."""
        start = self.positions[0]
        return list(corpus.ids[start : start + self.length].tolist())


def find_marks(corpus: Corpus, grams: Sequence[Grams], outcomes: Outcomes) -> list[Mark]:
    """The marks, those in the most rows first."""
    is_distinct = np.zeros(len(corpus.lengths), bool)
    is_distinct[outcomes.distinct] = True
    marks: dict[tuple[int, ...], Mark] = {}
    for each in grams:
        kept = outcomes.kept_to(each.counts)
        pure = np.flatnonzero(kept >= 0)
        for phrase, positions in _occurrences(corpus, each.positions[pure], each.length):
            outcome = int(kept[pure[phrase]])
            rows, firsts = np.unique(corpus.row_of[positions], return_index=True)
            counted = positions[firsts[is_distinct[rows] & outcomes.have(outcome, rows)]]
            if len(counted) >= FEWEST_ROWS:
                mark = _grown(corpus.ids, Mark(outcome, counted, each.length))
                marks.setdefault(tuple(mark.tokens(corpus)), mark)
    return sorted(marks.values(), key=lambda mark: -len(mark.positions))


def _occurrences(corpus: Corpus, examples: Ints, length: int) -> Iterator[tuple[int, Ints]]:
    """For each phrase that starts at one of the `examples`, its index and all its positions."""
    if not len(examples):
        return
    # A table of rough hashes rules out most positions far quicker than a search would.
    size = len(corpus.ids) - length + 1
    slots = np.zeros(size, np.uint32)
    for step in range(length):
        slots += corpus.ids[step : step + size].view(np.uint32)
        slots *= _ROUGH_MIX
    slots >>= 32 - _TABLE_BITS
    is_wanted = np.zeros(2**_TABLE_BITS, bool)
    is_wanted[slots[examples]] = True
    positions = np.flatnonzero(is_wanted.take(slots))
    keys = _keys(corpus, positions, length)
    order = np.argsort(keys, kind="stable")
    positions = positions[order]
    wanted = _keys(corpus, examples, length)
    starts = np.searchsorted(keys[order], wanted, side="left")
    ends = np.searchsorted(keys[order], wanted, side="right")
    for phrase, (start, end) in enumerate(zip(starts, ends, strict=True)):
        yield phrase, positions[start:end]


def _keys(corpus: Corpus, positions: Ints, length: int) -> Ints:
    """A number for the phrase at each position, which in practice no other phrase has."""
    keys = np.zeros(len(positions), np.uint64)
    for step in range(length):
        keys ^= keys >> np.uint64(29)
        keys += (corpus.ids[positions + step] + 1).astype(np.uint64)
        keys *= MIX
    return keys


def _grown(ids: Ints, mark: Mark) -> Mark:
    """The mark extended at both ends, while nearly all its rows agree."""
    outcome, positions, length = mark
    fewest = _AGREEMENT * len(positions)
    for step in (-1, 1):
        while length < _LONGEST:
            beside = ids.take(positions + (length if step > 0 else -1), mode="wrap")
            usual = np.sort(beside)[len(beside) // 2]  # a majority holds the median
            agrees = beside == usual
            if usual == START or np.count_nonzero(agrees) < fewest:
                break
            positions = positions[agrees] + min(step, 0)
            length += 1
    return Mark(outcome, positions, length)
