"""A finished cell, as a worker returns it and the journal keeps it."""

from base64 import b64decode, b64encode

import numpy as np

from textarmor.commands.harden.result import GuardFigures, Scorecard
from textarmor.commands.study.result import Cell
from textarmor.core.arrays import Floats, Masks
from textarmor.core.records import Record


class Explanation(Record):
    """LIME's weights for one text."""

    decision: int
    """The class that the model predicts."""
    weights: list[list[float]]
    """The weights, by word and then by class."""

    def towards(self, index: int) -> Floats:
        """Each word's weight for that class."""
        return np.array(self.weights)[:, index]


class Outcome(Record):
    """A finished cell, with the evidence that comparisons between cells need."""

    cell: Cell
    """Its figures, but for those that compare it with other cells."""
    packed_correct: str
    """Which test rows it got right, as `packed` writes them."""
    explanations: list[Explanation]
    """An explanation of each of the plan's explained texts."""
    resampled: list[Explanation]
    """For a clean TF-IDF cell, the explanations of a model trained on a bootstrap sample."""
    training_seconds: float
    """The time of training, including that of poisoning and scanning."""
    versions: dict[str, Scorecard] = {}
    """The model's scores or, if it is hardened, those with and without its guard."""
    guard: GuardFigures | None = None
    """None if the model has no guard that scores texts."""
    backdoor_floors: dict[str, float | None] = {}
    """For a clean cell, the success of each kind of backdoor."""

    def correct(self, rows: int) -> Masks:
        """Whether it got each of the test rows right."""
        bits = np.frombuffer(b64decode(self.packed_correct), np.uint8)
        return np.unpackbits(bits, count=rows).astype(bool)


def packed(correct: Masks) -> str:
    """A bit for each row, in base 64."""
    return b64encode(np.packbits(correct).tobytes()).decode()
