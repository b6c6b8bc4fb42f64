"""Fitting an architecture on TF-IDF features."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from textarmor.core.errors import InputError
from textarmor.models.architectures.table import architecture_of
from textarmor.models.architectures.tfidf import FeatureRows, TfidfArchitecture, TfidfModel, tfidf
from textarmor.models.architectures.vocabulary import Vocabulary, most_common, word_counts
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem

FEATURES = 5000
_ASCII_CHARACTERS = 128


def fit_classical(
    name: str,
    problem: Problem,
    training: TrainingOptions,
    seed: int,
    vocabulary: Vocabulary | None = None,
) -> TfidfModel:
    """Fit the TF-IDF architecture of that name, by default on the texts' most common words."""
    architecture = cast(TfidfArchitecture, architecture_of(name))
    vocabulary = vocabulary or _common_words(problem.all_texts)
    counts = vocabulary.counts(problem.inputs)
    # A sparse row lists each of its words once, so this counts the texts that hold each word.
    document_counts = np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log((1 + counts.shape[0]) / (1 + document_counts)) + 1
    weights = problem.weights(training.class_weights, is_linear=architecture.linear)
    rows = FeatureRows(tfidf(counts, idf), problem.indicators, weights)
    variant = architecture.variants[problem.task.name]
    arrays = {"idf": idf, **variant.fit(rows, seed)}
    contiguous = {key: np.ascontiguousarray(array) for key, array in arrays.items()}
    model = variant.model(name, problem.classes, vocabulary, contiguous)
    model.architecture = name
    return model


def _common_words(texts: Sequence[str]) -> Vocabulary:
    """Like scikit-learn, leave out words of one letter, but not those of scripts like Chinese."""
    # Ask for enough extra words to make up for the one-character ones that are dropped.
    counts = word_counts(texts, FEATURES + _ASCII_CHARACTERS)
    kept = {word: count for word, count in counts.items() if len(word) > 1 or not word.isascii()}
    if not kept:
        raise InputError("The training texts hold no words of two or more letters.")
    return Vocabulary(most_common(kept, FEATURES))
