"""What the rest of the package asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from textarmor.core.edits import Candidate, apply
from textarmor.core.errors import InputError

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Masks = NDArray[np.bool_]

VERDICTS = ("accept", "repaired", "review")
ACCEPT, REPAIRED, REVIEW = range(3)

_TINY = 1e-300


@dataclass(frozen=True)
class Predictions:
    """A model's answers, one row for each text."""

    decisions: Ints
    probabilities: Floats
    scores: Floats
    """Log-probabilities, moved so that the model's threshold lies where two of them are equal."""
    verdicts: Ints
    """Indices into `VERDICTS`. A model without a guard accepts every text."""
    suspicion: Floats
    """How far a guard is from letting the answer through, which it does at 0 or less."""

    @classmethod
    def of(cls, probabilities: Floats, decisions: Ints | None = None) -> Predictions:
        decided = probabilities.argmax(axis=1) if decisions is None else decisions
        verdicts, suspicion = np.full(len(decided), ACCEPT), np.full(len(decided), -np.inf)
        return cls(decided, probabilities, np.log(probabilities + _TINY), verdicts, suspicion)

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __getitem__(self, rows: NDArray[np.bool_] | Ints) -> Predictions:
        return Predictions(*(values[rows] for values in vars(self).values()))

    @property
    def confidence(self) -> Floats:
        """The probability of each decided class."""
        return self.probabilities[np.arange(len(self.decisions)), self.decisions]

    def with_threshold(self, index: int, threshold: float) -> Predictions:
        """Decide for one class from a probability up, and otherwise for the best other class."""
        chance = self.probabilities[:, index]
        rest = np.delete(self.probabilities, index, axis=1).sum(axis=1)
        odds = np.log(chance * (1 - threshold) + _TINY) - np.log(rest * threshold + _TINY)
        scores = self.scores.copy()
        scores[:, index] = -np.inf
        decisions = np.where(chance >= threshold, index, scores.argmax(axis=1))
        scores[:, index] = scores.max(axis=1) + odds
        return replace(self, decisions=decisions, scores=scores)


def listed(texts: Sequence[str]) -> Sequence[str]:
    """A lone text would be read as its characters."""
    if isinstance(texts, str):
        raise InputError("A model takes a list of texts. Put a single one in brackets.")
    return texts


class Reader:
    """What classifiers and taggers have in common."""

    name: str
    labels: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """What a reader of this model's results must know about it."""
    guarded: bool = False
    """Whether its answers carry verdicts."""
    architecture: str | None = None
    """Of a model that `train` made."""

    def repairs(self, text: str) -> Candidate:
        """What a sanitiser changes before the model reads the text."""
        return ()

    def reads(self, text: str) -> str:
        return apply(text, self.repairs(text))

    def visible(self, text: str) -> tuple[int, int]:
        """The span of the text that the model reads."""
        return 0, len(text)

    def cuts_off(self, text: str) -> bool:
        return self.visible(text) != (0, len(text))


class Model(Reader, ABC):
    """A classifier. Only the model decides, so its threshold holds for every caller."""

    threshold: tuple[int, float] | None = None

    def predict(self, texts: Sequence[str], *, draft: bool = False) -> Predictions:
        """Classify texts. A `draft` may be computed in lower precision, and is only for search."""
        if len(listed(texts)) == 0:
            return Predictions.of(np.empty((0, len(self.labels))))
        predictions = self._predict(texts, draft)
        return predictions.with_threshold(*self.threshold) if self.threshold else predictions

    @abstractmethod
    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions: ...

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        """For a model that only counts words: from which of these are kept to probabilities."""
        return None


@dataclass(frozen=True)
class Gradient:
    """How the lead of one class over another changes with each input token's embedding."""

    spans: Ints
    """Each token's start and end in the text."""
    embeddings: Floats
    gradients: Floats
    lead: float


@runtime_checkable
class Differentiable(Protocol):
    """A model whose gradients can guide a search."""

    @property
    def has_gradients(self) -> bool:
        """Some families of networks have none. The other methods are then of no use."""

    def gradients(
        self,
        texts: Sequence[str],
        pairs: Sequence[tuple[int, int]],
        nudges: Sequence[Floats | None] | None = None,
        *,
        draft: bool = False,
    ) -> list[Gradient]:
        """For each text and `(a, b)`, the gradient of class a's logit less class b's.

        A nudge is added to the text's embeddings first. A `draft` may be in lower precision.
        """

    def vocabulary(self) -> list[str]:
        """The whole words that have an embedding of their own."""

    def embed(self, words: Sequence[str]) -> Floats:
        """The mean input embedding of each word's tokens."""
