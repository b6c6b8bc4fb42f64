"""What hardening needs to know about multi-label models."""

from collections.abc import Sequence

import numpy as np
lazy from scipy import sparse

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Text
from textarmor.tasks.hardening.correcting import CorrectingParts, ReviewRules
from textarmor.tasks.hardening.figures import AttackedFigures, accuracy_figures
from textarmor.tasks.hardening.guard import Guard, GuardParts, Thresholds
from textarmor.tasks.hardening.hardening import Hardening
from textarmor.tasks.multilabel.audit_result import MultiLabelAuditResult
from textarmor.tasks.multilabel.correcting import CorrectedLabels
from textarmor.tasks.multilabel.guard import GuardedLabels, LabelConfidenceGate
from textarmor.tasks.multilabel.model import MultiLabelModel
from textarmor.tasks.multilabel.prediction import MultiLabelResult


class MultiLabelHardening(Hardening[MultiLabelModel, MultiLabelAuditResult, MultiLabelResult]):
    """Each label is a choice between two classes: the texts with it, and those without."""

    label_survives_rewriting = True
    meaning_of_right = (
        "A text counts as right while the model finds at least one of its labels, "
        "and the clean score is F1."
    )

    def membership(self, examples: Sequence[Example], labels: Sequence[str]) -> sparse.csr_array:
        """A class for each label, and then one for the absence of each."""
        present = np.array([[name in example.label for name in labels] for example in examples])
        return sparse.csr_array(np.c_[present, ~present], dtype=float)

    def rival_shares(self, log_shares: Floats) -> Floats:
        """A label's only rival is its absence."""
        return np.roll(log_shares, log_shares.shape[1] // 2, axis=1)

    def attacked_classes(
        self, examples: Sequence[Example], labels: Sequence[str]
    ) -> list[list[int]]:
        """An attacker hides a text's labels. One without labels has only their absence to lose."""
        absences = list(range(len(labels), 2 * len(labels)))
        return [list(map(labels.index, example.label)) or absences for example in examples]

    def guard(self, model: MultiLabelModel, parts: GuardParts, thresholds: Thresholds) -> Guard:
        return GuardedLabels(model, parts, thresholds)

    def correcting_guard(
        self, model: MultiLabelModel, parts: CorrectingParts, rules: ReviewRules
    ) -> CorrectedLabels:
        return CorrectedLabels(model, parts, rules)

    def control(
        self, model: MultiLabelModel, texts: Sequence[Text], review_rate: float
    ) -> MultiLabelModel:
        return LabelConfidenceGate(model, texts, review_rate)

    def verdicts(self, prediction: MultiLabelResult) -> list[str | None]:
        return [row.verdict for row in prediction.rows]

    def is_attackable(self, example: Example) -> bool:
        return bool(example.label)

    def rows_with_false_labels(
        self, model: MultiLabelModel, data: Dataset, from_class: str | None
    ) -> set[int]:
        """A model that gives every label to every text would withstand all attacks."""
        answered = zip(data.examples, model.answer(data.inputs), strict=True)
        return {
            example.row
            for example, answer in answered
            if set(answer.named(model.labels)) - set(example.label)
        }

    def attacked_figures(self, audit: MultiLabelAuditResult) -> AttackedFigures:
        return accuracy_figures(audit)


HARDENING = MultiLabelHardening()
