"""Multi-label classification as a task."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Text
from textarmor.core.verdicts import VERDICTS
from textarmor.data.columns import Columns
from textarmor.data.table import Table
from textarmor.pages.page import Page
from textarmor.pages.result import SavedSettings
from textarmor.tasks.audit import AuditEvidence
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.multilabel.audit_result import MultiLabelAuditResult
from textarmor.tasks.multilabel.data import (
    Labels,
    as_label_sets,
    match_label_sets,
    refuse_yes_or_no,
    training_labels,
)
from textarmor.tasks.multilabel.evidence import MultiLabelRow
from textarmor.tasks.multilabel.goal import AddLabel, HideLabels, LabelGoal
from textarmor.tasks.multilabel.model import LabelAnswer, MultiLabelModel
from textarmor.tasks.multilabel.prediction import MultiLabelResult, multilabel_result
from textarmor.tasks.multilabel.tables import holds_label_sets, read_label_sets
from textarmor.tasks.task import ReplyColumns, Task, TrainingData
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.tasks.multilabel.audit import multilabel_audit_result
lazy from textarmor.tasks.multilabel.loss import MultiLabelLoss
lazy from textarmor.tasks.multilabel.network import MultiLabelNetwork


class MultiLabelTask(Task[MultiLabelModel, LabelAnswer, MultiLabelAuditResult]):
    """A text has any number of labels. A label of an example is a tuple of their names."""

    name = MultiLabelModel.task
    model_noun = "multi-label model"
    data_noun = "lists of labels"
    data_hint = "a column of lists, or columns of 0 and 1 with --label-column a,b,c"
    unit = "text"
    head = "ForSequenceClassification"
    independent_labels = True
    problem_type = "multi_label_classification"
    attempt_type = MultiLabelRow
    audit_type = MultiLabelAuditResult
    prediction_type = MultiLabelResult

    def owns_head(self, architecture: str, problem_type: str | None, outputs: int) -> bool:
        return problem_type == self.problem_type and architecture.endswith(self.head)

    def recognises(self, table: Table, columns: Columns) -> bool:
        return holds_label_sets(table, columns)

    def read(
        self, table: Table, columns: Columns, need_label: bool, names: Sequence[str]
    ) -> Dataset:
        return read_label_sets(table, columns, need_label, names)

    def training_data(
        self, data: Dataset, test: Dataset | None, names: Sequence[str]
    ) -> TrainingData:
        labels = training_labels(data, names)
        if test is not None:
            test = match_label_sets(as_label_sets(test), labels, named=bool(names))
        return TrainingData(match_label_sets(data, labels, named=True), test, labels)

    def takes(self, data: Dataset) -> bool:
        return data.task in (self.name, Classifier.task)

    def match(
        self, model: MultiLabelModel, data: Dataset, names: Sequence[str], need_label: bool
    ) -> Dataset:
        if not names:
            refuse_yes_or_no(data, model.labels)
        sets = as_label_sets(data)
        return match_label_sets(sets, model.labels, required=need_label, named=bool(names))

    def classes(self, example: Example[Labels]) -> list[str]:
        return list(example.label)

    def strata(self, data: Dataset) -> list[str | None]:
        """A row goes with its rarest label, so that a sample holds every label that it can."""
        sets = [example.label or () for example in data.examples]
        rows = Counter(name for labels in sets for name in labels)
        return [min(labels, key=rows.__getitem__, default=None) for labels in sets]

    def network_model(
        self, name: str, labels: Sequence[str], encoder: Encoder
    ) -> MultiLabelNetwork:
        return MultiLabelNetwork(name, labels, encoder)

    def loss(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> MultiLabelLoss:
        return MultiLabelLoss(encoder, labels, weights)

    def prediction(
        self,
        model: MultiLabelModel,
        data: Dataset,
        answers: Sequence[LabelAnswer],
        settings: SavedSettings,
    ) -> MultiLabelResult:
        return multilabel_result(model, data, answers, settings)

    def reply(self, model: MultiLabelModel, texts: Sequence[Text]) -> ReplyColumns:
        answers = model.answer(texts)
        return {
            "probabilities": [answer.probabilities.tolist() for answer in answers],
            "predictions": [answer.named(model.labels) for answer in answers],
            "verdicts": [VERDICTS[answer.verdict] for answer in answers],
        }

    def goal(
        self,
        model: MultiLabelModel,
        example: Example[Labels],
        clean: LabelAnswer,
        target: int | None,
        source: int | None = None,
    ) -> LabelGoal:
        truth = [model.labels.index(name) for name in example.label]
        counted = [index for index in truth if source in (None, index)]
        kind = HideLabels if target is None else partial(AddLabel, target=target)
        return kind(
            names=model.labels,
            truth=truth,
            counted=counted,
            guarded=model.guarded,
            context=example.context,
        )

    def check_auditable(
        self, model: MultiLabelModel, data: Dataset, clean: Sequence[LabelAnswer]
    ) -> None:
        """Even rows without any label can be attacked, to switch one on."""

    def labels_only(self, answers: Sequence[LabelAnswer]) -> bool:
        return bool(np.isin([answer.probabilities for answer in answers], (0, 1)).all())

    def audit(self, evidence: AuditEvidence[MultiLabelModel, LabelAnswer]) -> MultiLabelAuditResult:
        return multilabel_audit_result(evidence)

    def audit_page(self, result: MultiLabelAuditResult) -> Page:
        return Page("tasks/multilabel/audit.html")
