"""Rows that are nearly the same text. MinHash proposes the pairs, and a comparison decides."""

from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from textarmor.core.arrays import Ints, Masks
from textarmor.scanning.corpus import MIX, START, Corpus
from textarmor.text.tokens import Sequences, bounds_of

_HASHES = 16
_SHARED_PAIRS = 0.8  # Duplicates have at least this Jaccard similarity of their token pairs.


def find_duplicates(corpus: Corpus) -> Ints:
    """For each row, the first row of its group of near-duplicates, which the report lists."""
    tokens = Sequences(corpus.ids, bounds_of(corpus.lengths))
    rows = tokens.rows()
    candidates = _candidates(tokens, band_widths=[4])
    links = [
        (row, earlier)
        for row, proposed in enumerate(candidates.tolist())
        for earlier in set(proposed) - {row}
        if _share_pairs(rows[row], rows[earlier])
    ]
    ends = np.array(links, np.intp).reshape(-1, 2).T
    graph = sparse.coo_array((np.ones(len(links)), tuple(ends)), (len(rows), len(rows)))
    groups = connected_components(graph, directed=False)[1]
    firsts: Ints = np.unique(groups, return_index=True)[1][groups]
    return firsts


def find_repeats(corpus: Corpus) -> Ints:
    """For each row, the first row that it repeats, or itself. Repeats are one piece of evidence.

    This is looser than a duplicate: numbers, punctuation and a few edits do not count. A row must
    be close to the first of its group, so that no chain of small edits joins unlike rows.
    """
    tokens = _wording(corpus)
    rows = tokens.rows()
    firsts = list(range(len(rows)))
    for row, proposed in enumerate(_candidates(tokens, band_widths=[_HASHES, 2]).tolist()):
        for first in sorted({firsts[earlier] for earlier in proposed} - {row}):
            if _few_edits_apart(rows[row], rows[first]):
                firsts[row] = first
                break
    return np.array(firsts)


def common_groups(first: Ints, *others: Ints) -> Ints:
    """For each row, the first row that is in its group under every grouping.

    Labels are a grouping too: a poisoned copy of a clean row is evidence of its own.
    """
    for other in others:
        # The key is one number for each combination of the two groups.
        keys = first * (other.max() + 1) + other
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        first = firsts[groups]
    return first


def first_rows(groups: Ints) -> Ints:
    """The index of the first row of each group, in order."""
    return np.sort(np.unique(groups, return_index=True)[1])


def _wording(corpus: Corpus) -> Sequences:
    """Each row less its numbers, punctuation and one-off ids, unless it holds little else."""
    lettered: Masks = np.array([any(map(str.isalpha, word)) for word in corpus.words])
    numbered: Masks = np.array([any(map(str.isdigit, word)) for word in corpus.words])
    one_off = np.bincount(corpus.ids) == 1
    is_word = (lettered & ~(numbered & one_off))[corpus.ids]
    words = np.add.reduceat(is_word, corpus.starts, dtype=np.intp)
    little_else = (
        5 * words < corpus.lengths - 1
    )  # under a fifth of the tokens after START are words
    kept = is_word | little_else[corpus.row_of] | (corpus.ids == START)
    lengths = np.add.reduceat(kept, corpus.starts, dtype=np.intp)
    return Sequences(corpus.ids[kept], bounds_of(lengths))


def _candidates(tokens: Sequences, band_widths: list[int]) -> Ints:
    """For each row and band, the first row that matches it there, of shape (rows, bands).

    A band is a run of MinHashes of a row's token pairs. Narrower bands match less similar rows.
    """
    following = np.r_[tokens.ids[1:], START]
    keys = (tokens.ids.astype(np.uint64) + 1) * MIX + following.astype(np.uint64)
    signatures = np.empty((len(tokens.bounds) - 1, _HASHES), np.uint64)
    for column in range(_HASHES):
        keys ^= keys >> np.uint64(31)
        keys *= MIX
        signatures[:, column] = np.minimum.reduceat(keys, tokens.bounds[:-1])
    columns = []
    for width in band_widths:
        for band in np.split(signatures, _HASHES // width, axis=1):
            _, firsts, buckets = np.unique(band.sum(axis=1), return_index=True, return_inverse=True)
            columns.append(firsts[buckets])
    return np.stack(columns, axis=1)


def _share_pairs(first: Ints, second: Ints) -> bool:
    """Whether two rows share most of their pairs of neighbouring tokens."""
    first_pairs = set(pairwise(first.tolist()))
    second_pairs = set(pairwise(second.tolist()))
    return len(first_pairs & second_pairs) >= _SHARED_PAIRS * len(first_pairs | second_pairs)


def _few_edits_apart(first: Ints, second: Ints) -> bool:
    """One word may differ in three, two in seven, and one in ten of a long text."""
    words = max(len(first), len(second)) - 1  # less the START token
    if words < 3:
        allowed = 0
    elif words < 7:
        allowed = 1
    else:
        allowed = max(2, words // 10)
    return Levenshtein.distance(first.tolist(), second.tolist(), score_cutoff=allowed) <= allowed
