"""What a pretrained sentence model makes of the rows and of a phrase."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import softmax

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.scanning.folds import fit_linear
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.text.similarity import Similarity, load_similarity

_CHARACTERS = 500  # of a text, that are embedded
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


class PhraseMeaning:
    """Tells whether a phrase means a label, by comparing its embedding with those of rows."""

    def __init__(
        self,
        embedder: Embedder,
        texts: Sequence[str],
        targets: Ints,
        rows: Ints,
        vectors: Floats | None = None,
    ) -> None:
        """`rows` are those to compare with. Without `vectors`, they are embedded on demand."""
        self._embedder = embedder
        self._texts = texts
        self._targets = targets
        self._rows = rows
        self._vectors = vectors

    def probability(self, phrase: str, label: int, ignored_rows: Ints) -> float | None:
        """The probability that the phrase means the label, or None if the model is missing."""
        if not self._embedder.is_available():
            return None
        if self._vectors is None:
            self._vectors = self._embedder.embed([self._texts[row] for row in self._rows])
        kept = np.flatnonzero(~np.isin(self._rows, ignored_rows))
        has_label = (self._targets[self._rows[kept]] == label).astype(int)
        weights, bias = fit_linear(self._vectors[kept], has_label, 2, 2.0)
        return float(softmax(self._embedder.embed([phrase])[0] @ weights + bias)[1])


def balanced_sample(rows: Ints, targets: Ints, classes: int, seed: int) -> Ints:
    """As many of these rows from each class, and few enough to embed quickly."""
    order = np.random.default_rng(seed).permutation(rows)
    per_class = max(10, _SAMPLE_ROWS // classes)
    return np.concatenate([order[targets[order] == label][:per_class] for label in range(classes)])
