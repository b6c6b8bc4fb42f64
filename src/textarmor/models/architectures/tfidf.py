"""What the models on TF-IDF features share. They are held as plain arrays."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.special import softmax

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.input import Text
from textarmor.jobs.layout import WEIGHTS
from textarmor.models.architectures.architecture import WordArchitecture
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.models.manifest import Manifest, Saveable
from textarmor.models.trained import Trained, TrainedClassifier, TrainedMultiLabel
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.multilabel.model import LabelPredictions, MultiLabelModel
from textarmor.tasks.task import Task

type Arrays = dict[str, NDArray[Any]]
"""The contents of a safetensors file."""


class TfidfModel(Trained, Saveable):
    """A model on the TF-IDF features of its vocabulary."""

    def __init__(
        self, name: str, labels: Sequence[str], vocabulary: Vocabulary, arrays: Arrays
    ) -> None:
        self.name = name
        self.labels = tuple(labels)
        self.vocabulary = vocabulary
        self.arrays = arrays
        self.fields = vocabulary.fields_in(len(arrays["idf"]))

    @abstractmethod
    def _probabilities(self, features: sparse.csr_array) -> Floats: ...

    def _of_counts(self, counts: sparse.csr_array) -> Floats:
        return self._probabilities(tfidf(counts, self.arrays["idf"]))

    def save(self, architecture: str, folder: Path) -> Manifest:
        save_file(self.arrays, folder / WEIGHTS)
        return Manifest(
            architecture=architecture, labels=list(self.labels), vocabulary=self.vocabulary.words
        )


class TfidfClassifier(TfidfModel, TrainedClassifier):
    """A TF-IDF model that picks one class, so its probabilities sum to 1."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return Predictions.of(self._of_counts(self.vocabulary.counts(texts)))

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        if self.fields > 1:  # a pair's features also depend on its other field
            return None
        return self._bag_of(words, counts)

    def _bag_of(self, words: Sequence[str], counts: Sequence[int]) -> Callable[[Masks], Floats]:
        bags = sparse.diags_array(counts, dtype=np.float32) @ self.vocabulary.counts(words)
        return lambda masks: self._of_counts(masked_counts(masks, bags))


class TfidfMultiLabel(TfidfModel, TrainedMultiLabel):
    """A TF-IDF model that gives each label a probability of its own."""

    def _predict(self, texts: Sequence[Text], draft: bool) -> LabelPredictions:
        return LabelPredictions.of(self._of_counts(self.vocabulary.counts(texts)))


class FeatureRows(NamedTuple):
    """The training rows, as scikit-learn takes them."""

    features: sparse.csr_array
    indicators: sparse.csr_array
    """A row for each text, with a 1 in the column of each of its classes."""
    weights: Floats
    """The weight of each class in the loss."""

    @property
    def targets(self) -> Ints:
        """The class of each row, where each has just one."""
        targets: Ints = self.indicators.indices.astype(np.int64)
        return targets


class Variant(NamedTuple):
    """An architecture's model for one task, and the function that fits its arrays."""

    model: type[TfidfClassifier | TfidfMultiLabel]
    fit: Callable[[FeatureRows, int], Arrays]
    """Takes the rows and a seed."""


@dataclass
class TfidfArchitecture(WordArchitecture):
    """A kind of model that scikit-learn fits on TF-IDF features."""

    name: str
    variants: Mapping[str, Variant]
    """The variant for each task that it can learn, by the task's name."""
    linear: bool = False

    is_tfidf = True

    def learns(self, task: Task) -> bool:
        return task.name in self.variants

    def open(self, folder: Path, manifest: Manifest, device: str) -> Classifier | MultiLabelModel:
        vocabulary = Vocabulary(manifest.vocabulary or [], manifest.max_tokens)
        model = self.variants[manifest.task].model
        return model(str(folder), manifest.labels, vocabulary, load_file(folder / WEIGHTS))


def tfidf(counts: sparse.csr_array, idf: Floats) -> sparse.csr_array:
    """The features of word counts: rows of unit length, in float32 as trees compare them."""
    values = counts.data * idf[counts.indices]
    squares = sparse.csr_array((values**2, counts.indices, counts.indptr), counts.shape)
    values /= np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(counts.indptr))
    features = values.astype(np.float32)
    return sparse.csr_array((features, counts.indices, counts.indptr), counts.shape)


def masked_counts(masks: Masks, bags: sparse.csr_array) -> sparse.csr_array:
    """The word counts of the text that each mask leaves.

    A mask says which of a text's words are kept, and `bags` has a row of counts for each word.
    """
    bags = sparse.csr_array(bags)
    used = np.unique(bags.indices).astype(np.int32)
    dense = (bags[:, used].T @ masks.T).T
    present = dense > 0
    starts = np.r_[0, present.sum(axis=1).cumsum()].astype(np.int32)
    columns = np.broadcast_to(used, dense.shape)[present]
    return sparse.csr_array((dense[present], columns, starts), shape=(len(masks), bags.shape[1]))


def linear_bag(
    weighted: sparse.csr_array, weights: Floats, bias: Floats
) -> Callable[[Masks], Floats]:
    """A function from masks of kept words to a logistic regression's class probabilities.

    `weighted` holds each word's TF-IDF row, before a text's features are scaled to unit length.
    Both the score and the squared length are sums over words, so no features are built.
    """
    overlaps = (weighted @ weighted.T).toarray().astype(np.float32)
    # A word's terms are its part in each class's score and, last, its own squared length.
    terms = np.c_[weighted @ weights, overlaps.diagonal()].astype(np.float32)
    np.fill_diagonal(overlaps, 0)
    overlapping = np.flatnonzero(overlaps.any(axis=1))  # such as one word in two letter cases
    overlaps = overlaps[np.ix_(overlapping, overlapping)]

    def probabilities(masks: Masks) -> Floats:
        totals = masks.astype(np.float32) @ terms
        kept = masks[:, overlapping].astype(np.float32)
        # Kept words that share a feature add their cross products to the squared length.
        squared_lengths = totals[:, -1] + np.einsum("ij,ij->i", kept @ overlaps, kept)
        scores = totals[:, :-1] / np.sqrt(np.maximum(squared_lengths, 1e-12))[:, None]
        by_class: Floats = softmax((scores + bias).T, axis=0)
        return by_class.T

    return probabilities
