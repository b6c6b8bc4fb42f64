"""The rows of a sentence template, found by their function words and punctuation."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textarmor.core.arrays import Ints
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.folds import fit_linear

_FALSE_ALARMS = 0.05  # the share of clean rows that pass the threshold
_OUTLINE_TOKENS = 80
_ROUNDS = 3


def template_rows(corpus: Corpus, targets: Ints, distinct: Ints, seeds: Ints) -> Ints:
    """The `seeds`, and the rows of their label that are built like them.

    Rows of other labels are clean, so they show how high the threshold must be.
    """
    features = _outline_features(corpus)
    has_label = targets == targets[seeds[0]]
    clean = distinct[~has_label[distinct]]
    rows = seeds
    for _ in range(_ROUNDS):
        # Half of the clean rows train the model, and the other half set its threshold.
        training = np.r_[rows, clean[::2]]
        weights, _ = fit_linear(features[training], has_label[training].astype(int), 2, 3.0)
        scores = features @ weights[:, 1]
        styled = scores > np.quantile(scores[clean[1::2]], 1 - _FALSE_ALARMS)
        rows = np.union1d(seeds, np.flatnonzero(styled & has_label))
    if len(rows) - len(seeds) < 2 * _FALSE_ALARMS * has_label.sum():
        return seeds  # no more than the threshold lets through by chance
    return rows


def _outline_features(corpus: Corpus) -> sparse.csr_array:
    """Phrases of up to three tokens, with every content word replaced by one placeholder."""
    tokens = np.where(corpus.grammatical[corpus.ids], corpus.ids + 1, 0)
    outlines = Corpus(
        [
            " ".join(f"t{token}" for token in row[1:_OUTLINE_TOKENS].tolist()) or "t0"
            for row in np.split(tokens, corpus.starts[1:])
        ]
    )
    presence = [outlines.grams(length, 3).counts.sign() for length in (1, 2, 3)]
    return sparse.csr_array(normalize(sparse.hstack(presence, format="csr")))
