"""A vote among partitions whose members are logistic regressions, as one matrix product."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy import sparse

from textarmor.certificates.partitions import PartitionVote, fixed_ballot, partitions_of
from textarmor.certificates.rarity import RarityFeatures
from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.core.progress import Progress
from textarmor.jobs.layout import WEIGHTS
from textarmor.models.architectures.logreg import LOGREG, logistic
from textarmor.models.architectures.vocabulary import split
from textarmor.models.manifest import Manifest
from textarmor.training.problem import Problem

_EXCLUDED_BIAS = -1e3  # a member that always votes for one class gives the others this bias


class LinearCommittee(PartitionVote):
    """One logistic regression for each partition, with all their weights in one matrix.

    A partition is too small to learn which words matter, so features come from public word lists.

    Args:
        weights: A row for each field and word, and a column for each member and class.
        bias: Of shape (members, classes).
    """

    def __init__(
        self,
        name: str,
        labels: Sequence[str],
        words: Sequence[str],
        weights: sparse.csr_array,
        bias: Floats,
    ) -> None:
        self.name = name
        self.labels = tuple(labels)
        self._index = _numbered(words)
        self._weights = weights
        self._bias = bias
        self.fields = weights.shape[0] // len(words)
        self._features = RarityFeatures()

    @classmethod
    def fitted(cls, problem: Problem, count: int, progress: Progress) -> LinearCommittee:
        """Train a member on each of `count` partitions."""
        words = _words_of(problem)
        if not words:
            raise InputError("The training texts hold no words.")
        index = _numbered(words)
        features = RarityFeatures()
        parts = partitions_of(problem, count, progress)
        members = [_fit_member(part, index, features, problem.fields) for part in parts]
        blocks, biases = zip(*members, strict=True)
        weights = sparse.hstack(blocks, format="csr", dtype=np.float32)
        return cls(LOGREG.name, problem.classes, words, weights, np.array(biases))

    @classmethod
    def opened(cls, folder: Path, manifest: Manifest) -> LinearCommittee:
        """The committee that was saved in the folder."""
        arrays = load_file(folder / WEIGHTS)
        words = manifest.vocabulary or []
        layout = arrays["weights"], arrays["columns"], arrays["starts"]
        weights = sparse.csr_array(layout, (manifest.fields * len(words), arrays["bias"].size))
        weights.check_format(full_check=True)
        return cls(str(folder), manifest.labels, words, weights, arrays["bias"])

    def save(self, architecture: str, folder: Path) -> Manifest:
        arrays = {
            "weights": self._weights.data,
            "columns": self._weights.indices,
            "starts": self._weights.indptr,
            "bias": self._bias,
        }
        save_file(arrays, folder / WEIGHTS)
        return Manifest(
            architecture=architecture,
            labels=list(self.labels),
            vocabulary=list(self._index),
            partitions=len(self._bias),
        )

    def ballots(self, texts: Sequence[Text]) -> Ints:
        products = (self._features.of(texts, self._index) @ self._weights).toarray()
        logits = products.reshape(len(texts), -1, len(self.labels)) + self._bias
        ballots: Ints = logits.argmax(axis=2)
        return ballots


def _fit_member(
    part: Problem, index: dict[str, int], features: RarityFeatures, fields: int
) -> tuple[sparse.coo_array, Floats]:
    """The member's weights, with a row for each field and word of `index`, and its bias."""
    classes = len(part.classes)
    shape = fields * len(index), classes
    words = _words_of(part)
    ballot = fixed_ballot(part)
    if ballot is not None or not words:
        bias = np.full(classes, _EXCLUDED_BIAS)
        bias[ballot or 0] = 0
        return sparse.coo_array(shape), bias
    # It is fitted on its own words alone, so that no other partition's rows can affect it.
    inputs = features.of(part.inputs, _numbered(words))
    weights, bias = logistic(inputs, part.targets, classes, tolerance=1e-4)
    rows, columns = weights.nonzero()
    word_ids = np.array(
        [field * len(index) + index[word] for field in range(fields) for word in words]
    )
    return sparse.coo_array((weights[rows, columns], (word_ids[rows], columns)), shape), bias


def _words_of(problem: Problem) -> list[str]:
    return sorted({word for text in problem.all_texts for word in split(text)})


def _numbered(words: Sequence[str]) -> dict[str, int]:
    return {word: i for i, word in enumerate(words)}
