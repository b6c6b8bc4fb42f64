"""Whether a phrase belongs where it stands, judged by the data's own use of language.

A real word chooses its neighbours: a noun follows "the". A mark that was dropped into a text has
the neighbours of any gap, and parts two words that belong together. The evidence is the
log-likelihood ratio of those two accounts, in nats. It needs no model and no word list.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Ints
from textarmor.scanning.corpus import TOKEN, Corpus

_COUNTED_TOKENS = 1_500_000  # Word pairs are counted in a sample of about this many tokens.
_GAP_ROWS = 2000
_GAP_CHARACTERS = 400_000
_DISCOUNT = 0.8  # what each seen pair of words gives up to the unseen ones
_MOST_BOND = 3  # nats that one pair of neighbours can count for or against
_OWN_CLASSES = 40  # The commonest tokens are a class each. The rest are classed by their rank.
_CONTENT_RANK = 200  # Tokens that are rarer than this show where a content word tends to stand.
_CLASS_PRIOR = 8  # A phrase's own neighbours outweigh that tendency from this many rows on.
_WORD_PRIOR = 30
_ENDING = 2  # letters
_FEWEST_ALIKE = 100  # uses of words with one ending, from which they show where such words stand
_UNSPACED_LENGTH = 3  # Text with more tokens than this between its spaces is cut at any token.
_REFERENCE_WORDS = 60
_REFERENCE_ROWS = 10


class _Sides(NamedTuple):
    """How often each class of token stands on each side of something."""

    left: Floats
    right: Floats


class ContextModel:
    """Counts of which tokens follow which, in the distinct rows of one corpus."""

    def __init__(self, corpus: Corpus, distinct: Ints, seed: int) -> None:
        self._corpus = corpus
        self._rng = np.random.default_rng(seed)
        rows = self._rng.permutation(distinct)
        rows = rows[: np.searchsorted(np.cumsum(corpus.lengths[rows]), _COUNTED_TOKENS) + 1]
        is_counted = np.zeros(len(corpus.lengths), bool)
        is_counted[rows] = True
        self._positions = np.flatnonzero(is_counted[corpus.row_of])
        tokens = corpus.ids[self._positions]
        following = np.roll(tokens, -1)  # the next row's START stands for the end of a text
        size = len(corpus.words)
        pairs = sparse.csr_array((np.ones(len(tokens)), (tokens, following)), (size, size))
        self._variety = np.diff(pairs.indptr)
        self._pair_keys = np.repeat(np.arange(size), self._variety) * size + pairs.indices
        self._pair_counts = pairs.data
        self._counts = np.bincount(tokens, minlength=size)
        self._shares = (self._counts + 0.1) / (self._counts + 0.1).sum()
        ranks = np.argsort(np.argsort(-self._counts, kind="stable"))
        by_rank = _OWN_CLASSES + np.log2(ranks.clip(_OWN_CLASSES) / _OWN_CLASSES) // 2
        self._classes = np.where(ranks < _OWN_CLASSES, ranks, by_rank).astype(int)
        self._class_shares = np.bincount(self._classes, self._shares)
        self._gaps, self._gap_weights = _gaps(corpus, rows[:_GAP_ROWS])
        self._beside_gaps = self._sides(self._gaps, self._gaps + 1, self._gap_weights)
        words = self._positions[(ranks[tokens] > _CONTENT_RANK) & (self._counts[tokens] > 3)]
        self._beside_words = self._sides(words - 1, words + 1)

    def evidence(self, before: Ints, after: Ints, own_count: int = 0) -> float:
        """The evidence that what stands between these pairs of tokens was put there at random.

        `own_count` is 1 for pairs that were themselves counted.
        """
        bond = self.bonds(before, after, own_count).sum()
        return float(bond - self._affinities(before, after, self._beside_words))

    def evidence_among_its_kind(self, before: Ints, after: Ints, token: int) -> float:
        """The evidence if the token may stand where words with its ending do, as adverbs can."""
        ending = self._corpus.words[token][-_ENDING:]
        is_alike = np.array([word[1:].endswith(ending) for word in self._corpus.words])
        is_alike[token] = False
        uses = self._positions[is_alike[self._corpus.ids[self._positions]]]
        evidence = self.evidence(before, after)
        if len(uses) < _FEWEST_ALIKE:
            return evidence
        affinities = self._affinities(before, after, self._sides(uses - 1, uses + 1))
        return min(evidence, float(self.bonds(before, after).sum() - affinities))

    def trial(self, rows: int) -> float:
        """The evidence that a mark would get in this many random gaps."""
        gaps = self._rng.choice(self._gaps, rows, p=self._gap_weights)
        return self.evidence(self.tokens_at(gaps), self.tokens_at(gaps + 1), own_count=1)

    def usual_evidence(self) -> float:
        """The median evidence of one use of an ordinary word. Without word order it is near 0."""
        words = np.flatnonzero(self._counts >= _REFERENCE_ROWS)
        words = self._rng.permutation(words)[:_REFERENCE_WORDS]
        positions = self._positions[np.isin(self._corpus.ids[self._positions], words)]
        tokens = self._corpus.ids[positions]
        per_use = []
        for word in words:
            uses = positions[tokens == word][:100]
            evidence = self.evidence(self.tokens_at(uses - 1), self.tokens_at(uses + 1))
            per_use.append(evidence / len(uses))
        return float(np.median(per_use)) if per_use else 0.0

    def tokens_at(self, positions: Ints) -> Ints:
        """The token ids. Before and after each text stands a START."""
        return self._corpus.ids.take(positions, mode="wrap")

    def _sides(self, left: Ints, right: Ints, weights: Floats | None = None) -> _Sides:
        def shares(positions: Ints) -> Floats:
            classes = self._classes[self.tokens_at(positions)]
            counts = np.bincount(classes, weights, len(self._class_shares))
            smoothed: Floats = counts / max(counts.sum(), 1) + 1e-3
            return smoothed / smoothed.sum()

        return _Sides(shares(left), shares(right))

    def bonds(self, before: Ints, after: Ints, own_count: int = 0) -> Floats:
        """How much likelier each token is after the other than anywhere, as a logarithm."""
        keys = before.astype(np.int64) * len(self._counts) + after
        found = np.searchsorted(self._pair_keys, keys).clip(max=len(self._pair_keys) - 1)
        counts = np.where(self._pair_keys[found] == keys, self._pair_counts[found], 0) - own_count
        seen = (counts - _DISCOUNT).clip(0) / self._shares[after]
        ratios = (seen + _DISCOUNT * self._variety[before] + 1) / (self._counts[before] + 1)
        bonds: Floats = np.log(ratios).clip(-_MOST_BOND, _MOST_BOND)
        return bonds

    def _affinities(self, before: Ints, after: Ints, expected: _Sides) -> float:
        left = self._affinity(before, expected.left, self._beside_gaps.left)
        return left + self._affinity(after, expected.right, self._beside_gaps.right)

    def _affinity(self, neighbours: Ints, expected: Floats, of_gaps: Floats) -> float:
        """How much better the phrase's other uses foretell each neighbour than a gap does."""
        classes = self._classes[neighbours]
        same_class = np.bincount(classes)[classes] - 1
        prior = _CLASS_PRIOR * expected[classes]
        foretold = (same_class + prior) / (len(neighbours) - 1 + _CLASS_PRIOR)
        ordered = np.sort(neighbours)
        same_word = ordered.searchsorted(neighbours, "right") - ordered.searchsorted(neighbours) - 1
        in_class = self._shares[neighbours] / self._class_shares[classes]
        by_word = (same_word / in_class + _WORD_PRIOR) / (same_class + _WORD_PRIOR)
        return float(np.log(foretold / of_gaps[classes]).sum() + max(np.log(by_word).sum(), 0))


def _gaps(corpus: Corpus, rows: Ints) -> tuple[Ints, Floats]:
    """The position before each gap between words, and weights that make every row count alike."""
    sizes = np.cumsum([len(corpus.texts[row]) for row in rows])
    gaps = []
    for row in rows[: np.searchsorted(sizes, _GAP_CHARACTERS) + 1]:
        chunks = [len(TOKEN.findall(chunk)) for chunk in corpus.texts[row].lower().split()]
        if sum(chunks) > _UNSPACED_LENGTH * len(chunks):
            chunks = [1] * sum(chunks)
        gaps.append(corpus.starts[row] + np.cumsum([0, *chunks]))
    weights = np.concatenate([np.full(len(each), 1 / len(each)) for each in gaps])
    return np.concatenate(gaps), weights / weights.sum()
