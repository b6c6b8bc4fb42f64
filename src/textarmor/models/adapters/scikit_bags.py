"""A scikit-learn pipeline's probabilities for subsets of a text's words, without building texts.

An explanation asks for thousands of such subsets. Where the pipeline only counts words, each word
is vectorised once, and a subset's counts are a sum of those vectors.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from textarmor.core.arrays import Floats, Masks
from textarmor.models.architectures.tfidf import linear_bag, masked_counts

_SPLITTING = ("analyzer", "ngram_range", "token_pattern", "tokenizer", "preprocessor")
_DEFAULT_TFIDF = {"norm": "l2", "use_idf": True, "sublinear_tf": False, "binary": False}


def bag_probabilities(
    transformers: Sequence[BaseEstimator],
    classifier: BaseEstimator,
    probabilities_of: Callable[[object, int], Floats],
    words: Sequence[str],
    counts: Sequence[int],
) -> Callable[[Masks], Floats] | None:
    """From masks of the words to probabilities. None if the pipeline does more than count words.

    Args:
        transformers: The pipeline's steps before its classifier.
        classifier: Its last step.
        probabilities_of: From that step's features and their number of rows to probabilities.
        words: The distinct words of a text.
        counts: How often the text has each.
    """
    if not transformers or not _counts_single_words(transformers[0]):
        return None
    vectoriser, *later_steps = transformers
    word_vectors = CountVectorizer.transform(vectoriser, words)
    word_counts = sparse.diags_array(counts, dtype=float) @ word_vectors
    if not later_steps and _is_default_tfidf(vectoriser) and _is_dense_logistic(classifier):
        weights = _class_weights(classifier)
        return linear_bag(word_counts.multiply(vectoriser.idf_).tocsr(), weights[:-1], weights[-1])
    if type(vectoriser) is TfidfVectorizer:
        later_steps.insert(0, vectoriser._tfidf)

    def probabilities(masks: Masks) -> Floats:
        features = sparse.csr_matrix(masked_counts(masks, word_counts))
        if vectoriser.binary:
            features.data[:] = 1
        for step in later_steps:
            features = step.transform(features)
        return probabilities_of(features, len(masks))

    return probabilities


def _counts_single_words(vectoriser: BaseEstimator) -> bool:
    if type(vectoriser) not in (CountVectorizer, TfidfVectorizer) or vectoriser.strip_accents:
        return False
    defaults = CountVectorizer().get_params()
    return all(getattr(vectoriser, name) == defaults[name] for name in _SPLITTING)


def _is_default_tfidf(vectoriser: BaseEstimator) -> bool:
    return all(getattr(vectoriser, name, None) == value for name, value in _DEFAULT_TFIDF.items())


def _is_dense_logistic(classifier: BaseEstimator) -> bool:
    return type(classifier) is LogisticRegression and not sparse.issparse(classifier.coef_)


def _class_weights(classifier: LogisticRegression) -> Floats:
    """A column for each class, with a row for each feature and then the intercepts."""
    rows = np.c_[classifier.coef_, classifier.intercept_]
    if len(rows) == 1:  # of two classes, only the second has weights
        rows = np.r_[np.zeros_like(rows), rows]
    weights: Floats = rows.T
    return weights
