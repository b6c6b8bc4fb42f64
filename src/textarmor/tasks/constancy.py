"""Telling a model that withstands attacks from one that ignores its input."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol, cast

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset
from textarmor.tasks.audit import AuditEvidence
from textarmor.tasks.model import Answer, Model

SAME_PROBABILITY = 1e-6
"""Probabilities that differ by no more than this are the same."""
_UNRELATED_TEXTS = (
    "The train leaves at 9",
    "What a good, great and wonderful day!",
    "This is bad, stupid and awful.",
)


class ProbableAnswer(Answer, Protocol):
    """An answer with a probability for each label."""

    @property
    def probabilities(self) -> Floats:
        """In the order of the model's labels."""


def never_varies[M: Model, A: ProbableAnswer](evidence: AuditEvidence[M, A]) -> bool:
    """Whether the clean texts all got the same probabilities, and unrelated texts get them too."""
    if not _are_same(evidence.clean):
        return False
    first = evidence.data.examples[0].input
    inputs = [first.with_text(text) for text in _UNRELATED_TEXTS]
    unrelated: Sequence[A] = ()
    with suppress(Exception):  # a failure shows nothing, and must not lose a finished audit
        unrelated = cast(Sequence[A], evidence.model.answer(inputs))
    return _are_same([evidence.clean[0], *unrelated])


def labels_differ(data: Dataset) -> bool:
    """Whether a working model would have to answer some rows otherwise than others."""
    return len({example.label for example in data.examples}) > 1


def _are_same(answers: Sequence[ProbableAnswer]) -> bool:
    spread = np.ptp([answer.probabilities for answer in answers], axis=0)
    return bool(spread.max() <= SAME_PROBABILITY)
