"""The model under attack, as batched functions that every search shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from textarmor.core.model import Differentiable, Floats, Gradient, Model, Predictions


class Answer(NamedTuple):
    """One row of `Predictions`."""

    decision: int
    probabilities: Floats
    scores: Floats


def answers(predictions: Predictions) -> Iterator[Answer]:
    decisions = predictions.decisions.tolist()
    return map(Answer, decisions, predictions.probabilities, predictions.scores)


@dataclass(frozen=True)
class Goal:
    """To get any other decision than `label`, or the one named as `target`."""

    label: int
    target: int | None = None

    def reached(self, answer: Answer) -> bool:
        return (
            answer.decision != self.label if self.target is None else answer.decision == self.target
        )

    def contest(self, answer: Answer) -> tuple[int, int]:
        """The class to bring down, and the class that is to overtake it."""
        fixed = self.label if self.target is None else self.target
        first, second = np.argsort(-answer.scores)[:2].tolist()
        rival = second if first == fixed else first
        return (fixed, rival) if self.target is None else (rival, fixed)

    def margin(self, answer: Answer) -> float:
        """How far the goal still is. It falls below zero at the decision boundary."""
        leader, rival = self.contest(answer)
        return float(answer.scores[leader] - answer.scores[rival])


# Texts that say nothing. A model's gradient on them shows what it listens for in any text.
_BLANDS = ("the", "it is a thing", "this one", "something", "that was it", "what", "of the", "is")


class WhiteBox:
    """What a model with gradients gives away."""

    def __init__(self, model: Differentiable) -> None:
        self._model = model
        self.stance = lru_cache(maxsize=None)(self._stance)
        self.shifts = lru_cache(maxsize=1024)(self._shifts)

    def gradients(self, requests: Sequence[tuple[str, tuple[int, int]]]) -> list[Gradient]:
        return self._model.gradients([text for text, _ in requests], [p for _, p in requests])

    def _stance(self, leader: int, rival: int) -> Floats:
        """The direction in embedding space of words that speak for `leader` and against `rival`."""
        if leader > rival:
            return -self.stance(rival, leader)
        found = self._model.gradients(_BLANDS, [(leader, rival)] * len(_BLANDS))
        slopes = [g.gradients[g.spans[:, 1] > g.spans[:, 0]].sum(axis=0) for g in found]
        return _unit(np.sum([_unit(slope) for slope in slopes], axis=0))

    def _shifts(self, word: str, options: tuple[str, ...]) -> Floats:
        """The word's embedding less each option's."""
        vectors = self._model.embed([word, *options])
        shifts: Floats = vectors[0] - vectors[1:]
        return shifts


def _unit(vector: Floats) -> Floats:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


class Victim:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.white_box = WhiteBox(model) if isinstance(model, Differentiable) else None

    def draft(self, texts: Sequence[str]) -> Iterator[Answer]:
        return answers(self.model.predict(texts, draft=True))

    def exact(self, texts: Sequence[str]) -> Iterator[Answer]:
        return answers(self.model.predict(texts))
