"""What a pretrained sentence model makes of the rows and of a phrase."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import softmax

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.scanning.folds import INVERSE_PENALTY, fit_linear
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.text.similarity import Similarity, load_similarity

_CHARACTERS = 500  # Only this much of each text is embedded.
_BATCH = 2048
_SAMPLE_ROWS = 800


class Embedder:
    """Embeds texts. The model, and torch with it, is loaded only when it is first needed."""

    def __init__(self, device: str, progress: Progress) -> None:
        self._device = device
        self._progress = progress
        self.missing = False
        """Whether the model was needed and could not be loaded."""

    @cached_property
    def _model(self) -> Similarity | None:
        device = pick_device(self._device)
        try:
            return load_similarity(device)
        except InputError:
            self.missing = True
            return None

    def is_available(self) -> bool:
        """Whether the model loads. With an empty cache and no network it does not."""
        return self._model is not None

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text. The model must be available."""
        assert self._model is not None
        batches = []
        for start in range(0, len(texts), _BATCH):
            if len(texts) > 1:
                self._progress("embeddings", start, len(texts))
            batch = [text[:_CHARACTERS] for text in texts[start : start + _BATCH]]
            batches.append(self._model.sketch(batch))
        return np.concatenate(batches)


class FieldVectors:
    """The embeddings of one field's texts: of all rows, or of those that are asked for."""

    def __init__(self, embedder: Embedder, texts: Sequence[str], of_rows: Floats | None) -> None:
        self.embedder = embedder
        self.of_rows = of_rows
        """Every row's embedding. None if the texts are many or long, or the model is missing."""
        self._texts = texts
        self._known: dict[int, Floats] = {}

    def __getitem__(self, rows: Ints) -> Floats:
        if self.of_rows is not None:
            return self.of_rows[rows]
        if new := [row for row in rows.tolist() if row not in self._known]:
            vectors = self.embedder.embed([self._texts[row] for row in new])
            self._known.update(zip(new, vectors, strict=True))
        return np.array([self._known[row] for row in rows.tolist()])


class PhraseMeaning:
    """Tells whether a phrase means a label, by comparing its embedding with those of rows."""

    def __init__(self, vectors: FieldVectors, targets: Ints, rows: Ints) -> None:
        """`rows` are the rows from which it learns what each label means."""
        self.embedder = vectors.embedder
        self._vectors = vectors
        self._targets = targets
        self._rows = rows

    def probability(self, phrase: str, label: int, ignored_rows: Ints) -> float | None:
        """The probability that the phrase means the label, or None if the model is missing."""
        if not self.embedder.is_available():
            return None
        vector = self.embedder.embed([phrase])[0]
        weights, bias = self._fitted(label, ignored_rows)
        return float(softmax(vector @ weights + bias)[1])

    def of_whole_rows(self, label: int, rows: Ints, ignored_rows: Ints) -> float | None:
        """The median probability that these whole rows mean the label, or None without a model."""
        if not self.embedder.is_available():
            return None
        weights, bias = self._fitted(label, ignored_rows)
        return float(np.median(softmax(self._vectors[rows] @ weights + bias, axis=1)[:, 1]))

    def _fitted(self, label: int, ignored_rows: Ints) -> tuple[Floats, Floats]:
        kept = np.flatnonzero(~np.isin(self._rows, ignored_rows))
        has_label = (self._targets[self._rows[kept]] == label).astype(int)
        return fit_linear(self._vectors[self._rows][kept], has_label, 2, INVERSE_PENALTY)


def balanced_sample(rows: Ints, targets: Ints, classes: int, seed: int) -> Ints:
    """A sample of these rows with an equal quota for each class, small enough to embed quickly."""
    order = np.random.default_rng(seed).permutation(rows)
    per_class = max(10, _SAMPLE_ROWS // classes)
    return np.concatenate([order[targets[order] == label][:per_class] for label in range(classes)])
