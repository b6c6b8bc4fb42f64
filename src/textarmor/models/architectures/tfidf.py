"""Logistic regression and a decision tree on TF-IDF features, held as plain arrays."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from textarmor.core.arrays import Floats, Masks
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.tasks.classification.model import Classifier, Predictions

Arrays = dict[str, NDArray[Any]]


def tfidf(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """Rows of unit length, in float32 as trees compare them."""
    values = counts.data * idf[counts.indices]
    layout = counts.indices, counts.indptr
    norms = np.sqrt(sparse.csr_array((values**2, *layout), counts.shape).sum(axis=1))
    values /= np.repeat(norms, np.diff(counts.indptr))
    return sparse.csr_array((values.astype(np.float32), *layout), counts.shape)


class TfidfModel(Classifier):
    def __init__(
        self, name: str, labels: Sequence[str], vocabulary: Vocabulary, arrays: Arrays
    ) -> None:
        self.name, self.labels = name, tuple(labels)
        self.vocabulary, self.arrays = vocabulary, arrays

    @abstractmethod
    def _probabilities(self, features: sparse.csr_array) -> Floats: ...

    def _of_counts(self, counts: sparse.csr_array) -> Floats:
        return self._probabilities(tfidf(counts, self.arrays["idf"]))

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        return Predictions.of(self._of_counts(self.vocabulary.counts(texts)))

    def bag_of(self, words: Sequence[str], counts: Sequence[int]) -> Callable[[Masks], Floats]:
        bags = sparse.diags_array(counts, dtype=np.float32) @ self.vocabulary.counts(words)
        return lambda masks: self._of_counts(masked_counts(masks, bags))


def masked_counts(masks: Masks, bags: Any) -> sparse.csr_array:
    """The word counts of each mask's text, from one row of counts for each of its words."""
    bags = sparse.csr_array(bags)
    used = np.unique(bags.indices).astype(np.int32)
    dense = (bags[:, used].T @ masks.T).T
    held = dense > 0
    starts = np.r_[0, held.sum(axis=1).cumsum()].astype(np.int32)
    columns = np.broadcast_to(used, dense.shape)[held]
    return sparse.csr_array((dense[held], columns, starts), shape=(len(masks), bags.shape[1]))


class Logistic(TfidfModel):
    def _probabilities(self, features: sparse.csr_array) -> Floats:
        chances: Floats = softmax(features @ self.arrays["weights"] + self.arrays["bias"], axis=1)
        return chances

    def bag_of(self, words: Sequence[str], counts: Sequence[int]) -> Callable[[Masks], Floats]:
        bags = sparse.diags_array(counts, dtype=np.float64) @ self.vocabulary.counts(words)
        weighted = bags.multiply(self.arrays["idf"]).tocsr()
        return linear_bag(weighted, self.arrays["weights"], self.arrays["bias"])


def linear_bag(weighted: Any, weights: Floats, bias: Floats) -> Callable[[Masks], Floats]:
    """Logistic regression on rows of unit length, from each word's row before that scaling.

    Both the score and the squared length are sums over words, so no features are built.
    """
    overlaps = (weighted @ weighted.T).toarray().astype(np.float32)
    sums = np.c_[weighted @ weights, overlaps.diagonal()].astype(np.float32)
    np.fill_diagonal(overlaps, 0)
    shared = np.flatnonzero(overlaps.any(axis=1))  # such as one word in two letter cases
    overlaps = overlaps[np.ix_(shared, shared)]

    def probabilities(masks: Masks) -> Floats:
        totals, kept = masks.astype(np.float32) @ sums, masks[:, shared].astype(np.float32)
        squares = totals[:, -1] + np.einsum("ij,ij->i", kept @ overlaps, kept)
        scores = totals[:, :-1] / np.sqrt(np.maximum(squares, 1e-12))[:, None]
        chances: Floats = softmax((scores + bias).T, axis=0).T
        return chances

    return probabilities


class Tree(TfidfModel):
    _ROWS = 2048  # made dense at a time

    def _probabilities(self, features: sparse.csr_array) -> Floats:
        parts = range(0, features.shape[0], self._ROWS)
        leaves = [self._leaves(features[i : i + self._ROWS].toarray()) for i in parts]
        return self.arrays["shares"][np.concatenate(leaves)]

    def _leaves(self, features: Floats) -> NDArray[np.intp]:
        left, right, feature, cut = (self.arrays[k] for k in ("left", "right", "feature", "cut"))
        nodes, rows = np.zeros(len(features), np.intp), np.arange(len(features))
        # A child always comes after its parent, so even a damaged file cannot make this loop.
        while len(rows := rows[np.minimum(left[nodes[rows]], right[nodes[rows]]) > nodes[rows]]):
            at = nodes[rows]
            nodes[rows] = np.where(features[rows, feature[at]] <= cut[at], left[at], right[at])
        return nodes


TFIDF_MODELS: dict[str, type[Logistic | Tree]] = {"logreg": Logistic, "tree": Tree}
