"""What hardening asks of a task: how labels follow edits, its guard, and its audit's figures."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar, Protocol

import numpy as np
lazy from scipy import sparse
lazy from torch import Tensor
lazy from torch.nn import functional

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Text, fields_of
from textarmor.data.table import Cell
from textarmor.tasks.audit import Audit
from textarmor.tasks.hardening.correcting import CorrectingGuard, CorrectingParts, ReviewRules
from textarmor.tasks.hardening.figures import AttackedFigures
from textarmor.tasks.hardening.guard import Guard, GuardParts, Repairer, Thresholds
from textarmor.tasks.model import Model
from textarmor.tasks.prediction import Prediction
from textarmor.tasks.task import Task


class Detector(Protocol):
    """A guard that also scores how likely a text is to be an attack."""

    sanitiser: Repairer
    review_thresholds: Thresholds

    def detection_scores(self, texts: Sequence[Text]) -> Floats:
        """Each text's score. One above `review_thresholds.alarm` counts as attacked."""

    def unguarded_confidence(self, texts: Sequence[Text]) -> Floats:
        """The bare model's confidence, which is the baseline for detection."""

    def consensus_and_radius(self, texts: Sequence[Text]) -> Floats:
        """Each unrepaired text's consensus and estimated radius, of shape (texts, 2)."""


class Hardening[M: Model = Any, A: Audit = Any, P: Prediction = Any](ABC):
    """One task's part in hardening, with its kinds of model `M`, audit `A` and prediction `P`."""

    label_survives_rewriting: ClassVar[bool]
    """Whether a text can be repaired or paraphrased, and keep its label as it is."""
    has_members: ClassVar[bool] = False
    """Whether several models vote in its guard."""
    meaning_of_right: ClassVar[str | None] = None
    """The sentence that says when an attacked row counts as right, if that needs saying."""

    @abstractmethod
    def membership(self, examples: Sequence[Example], labels: Sequence[str]) -> sparse.csr_array:
        """A matrix of (examples, classes), with 1 where an example's words count for a class."""

    def rival_shares(self, log_shares: Floats) -> Floats:
        """For each word and class of `membership`, the word's share in the strongest rival."""
        ranked = np.sort(log_shares, axis=1)
        best = ranked[:, [-1]]
        second = ranked[:, [-2]]
        # The best class's rival is the runner-up, and every other class's rival is the best.
        return np.where(log_shares == best, second, best)

    def attacked_classes(
        self, examples: Sequence[Example], labels: Sequence[str]
    ) -> list[list[int]]:
        """For each example, the classes of `membership` whose words an attacker would edit."""
        return list(self.membership(examples, labels).tolil().rows)

    def edited(self, example: Example, edits: Candidate) -> Example:
        """The example after the edits, with a label that has followed them."""
        return example._replace(text=apply(example.text, edits))

    def divergence(self, clean: Tensor, edited: Tensor) -> Tensor:
        """For each row of logits, the KL divergence of the edited answer from the clean one."""
        terms = functional.kl_div(edited.log_softmax(1), clean.softmax(1), reduction="none")
        return terms.sum(dim=1)

    @abstractmethod
    def guard(self, model: M, parts: GuardParts, thresholds: Thresholds) -> Guard:
        """The model behind DUAL-ARMOR's guard."""

    @abstractmethod
    def correcting_guard(
        self, model: M, parts: CorrectingParts, rules: ReviewRules
    ) -> CorrectingGuard[Any]:
        """The model behind the default guard."""

    def control(self, model: M, texts: Sequence[Text], review_rate: float) -> Model | None:
        """The model with a plain confidence threshold that sends this share of texts to review."""
        return None

    def detector(self, model: M) -> Detector | None:
        """The model's guard, if it scores how likely a text is to be an attack."""
        return None

    def successful_texts(self, audit: A) -> list[tuple[int, str]]:
        """The attacked texts on which a detector is tested, each after its row's number."""
        return []

    @abstractmethod
    def verdicts(self, prediction: P) -> list[str | None]:
        """Each row's verdict, which is None without a guard."""

    def cells(self, example: Example) -> dict[str, Cell]:
        """The example as a row of a file, under column names that `train` finds unasked."""
        texts = zip(("text", "text_pair"), fields_of(example.input.edited()), strict=False)
        return {**dict(texts), "label": example.label}

    def is_attackable(self, example: Example) -> bool:
        """Whether the example's label gives an attack anything to aim at."""
        return True

    def rows_with_false_labels(
        self, model: M, data: Dataset, from_class: str | None
    ) -> set[int] | None:
        """The clean rows that get a label too many, where no attacked row would show that."""
        return None

    @abstractmethod
    def attacked_figures(self, audit: A) -> AttackedFigures:
        """The audit's figures for a scorecard."""

    def is_partly_wrong(self, attempt: Any) -> bool:
        """Whether the attack left the answer not wholly right, although it did not succeed."""
        return False


def without_guard(model: Model) -> Model:
    """The model inside our guard. Any other wrapper, such as a certified vote, stays whole."""
    return model.unwrap() if isinstance(model, Guard | CorrectingGuard) else model


def hardening_of(task: Task) -> Hardening:
    """The `HARDENING` of the file `hardening.py` in the task's own folder."""
    folder, _, _ = type(task).__module__.rpartition(".")
    hardening: Hardening = import_module(f"{folder}.hardening").HARDENING
    return hardening
