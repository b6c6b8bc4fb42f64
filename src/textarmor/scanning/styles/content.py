"""Whether a row's words speak for one class or for the others, by naive Bayes."""

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Masks


class ContentModel:
    """Naive Bayes on the presence of words. It needs no folds, since a row can be left out exactly.

    Args:
        words: Whether each row has each word.
        inside: The rows of the class to learn from.
        outside: The rows of the other classes to learn from.
    """

    def __init__(self, words: sparse.csr_array, inside: Masks, outside: Masks) -> None:
        in_class = inside.astype(np.float32) @ words
        elsewhere = outside.astype(np.float32) @ words
        self._ratio = (in_class.sum() + 1) / (elsewhere.sum() + 1)
        self._weights = self._log_ratios(in_class, elsewhere)
        without_row = [
            words @ self._log_ratios(in_class - 1, elsewhere),
            words @ self._log_ratios(in_class, elsewhere - 1),
        ]
        sums = np.select([inside, outside], without_row, words @ self._weights)
        self.scores: Floats = sums / _spread(words)
        """How strongly each row speaks for the class, to a model that never saw it."""

    def scores_of(self, words: sparse.csr_array) -> Floats:
        """Like `scores`, for other rows."""
        scores: Floats = words @ self._weights / _spread(words)
        return scores

    def _log_ratios(self, in_class: Floats, elsewhere: Floats) -> Floats:
        smoothing = np.sqrt(self._ratio)
        expected = elsewhere.clip(0) * self._ratio
        ratios: Floats = np.log((in_class.clip(0) + smoothing) / (expected + smoothing))
        return ratios


def _spread(words: sparse.csr_array) -> Floats:
    """How the spread of a row's sum grows with its words. It puts all lengths on one scale."""
    spread: Floats = np.sqrt(np.diff(words.indptr) + 1)
    return spread
