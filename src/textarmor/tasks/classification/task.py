"""Classification as a task."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Text
from textarmor.core.verdicts import VERDICTS
from textarmor.data.columns import Columns
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.reading import to_dataset
from textarmor.data.table import Table
from textarmor.pages.page import Page
from textarmor.pages.result import SavedSettings
from textarmor.tasks.audit import AuditEvidence
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.data import as_single_labels, fits_one_class
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.goal import ClassGoal
from textarmor.tasks.classification.model import ClassAnswer, Classifier, Predictions
from textarmor.tasks.classification.prediction import PredictResult, prediction_result
from textarmor.tasks.task import ReplyColumns, Task, TrainingData
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.tasks.classification.audit import audit_result, check_numbering
lazy from textarmor.tasks.classification.audit_charts import audit_charts
lazy from textarmor.tasks.classification.loss import ClassificationLoss
lazy from textarmor.tasks.classification.network import NetworkModel


class ClassificationTask(Task[Classifier, ClassAnswer, AuditResult]):
    """Each text has one class. A label is that class's name."""

    name = Classifier.task
    model_noun = "classifier"
    data_noun = "labelled texts"
    data_hint = "a column of texts and a column with one class for each"
    unit = "text"
    head = "ForSequenceClassification"
    problem_type = "single_label_classification"
    attempt_type = AttackRow
    audit_type = AuditResult
    prediction_type = PredictResult

    def owns_head(self, architecture: str, problem_type: str | None, outputs: int) -> bool:
        softmax = problem_type in (None, self.problem_type) and outputs > 1
        return softmax and architecture.endswith(self.head)

    def recognises(self, table: Table, columns: Columns) -> bool:
        return True

    def read(
        self, table: Table, columns: Columns, need_label: bool, names: Sequence[str]
    ) -> Dataset:
        text, label = columns.find(table, need_label=need_label)
        return to_dataset(table, text, label, columns.pair(table))

    def training_data(
        self, data: Dataset, test: Dataset | None, names: Sequence[str]
    ) -> TrainingData:
        data, classes = training_classes(data, names)
        if test is not None:
            if test.task != self.name:
                test = as_single_labels(test)
            test = match_labels(test, classes, named=bool(names))
        return TrainingData(data, test, classes)

    def takes(self, data: Dataset) -> bool:
        return data.task == self.name or fits_one_class(data)

    def match(
        self, model: Classifier, data: Dataset, names: Sequence[str], need_label: bool
    ) -> Dataset:
        if data.task != self.name:
            data = as_single_labels(data)
        return match_labels(data, model.labels, required=need_label, named=bool(names))

    def classes(self, example: Example[str]) -> list[str]:
        return [example.label]

    def network_model(self, name: str, labels: Sequence[str], encoder: Encoder) -> NetworkModel:
        return NetworkModel(name, labels, encoder)

    def loss(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> ClassificationLoss:
        return ClassificationLoss(encoder, labels, weights)

    def prediction(
        self,
        model: Classifier,
        data: Dataset,
        answers: Sequence[ClassAnswer],
        settings: SavedSettings,
    ) -> PredictResult:
        return prediction_result(model, data, Predictions.stacked(answers), settings)

    def reply(self, model: Classifier, texts: Sequence[Text]) -> ReplyColumns:
        """Where a chat model named no label, the prediction is None and the probabilities are 0."""
        predictions = model.predict(texts)
        decisions = zip(predictions.decisions.tolist(), predictions.answered.tolist(), strict=True)
        return {
            "probabilities": predictions.probabilities.tolist(),
            "predictions": [model.labels[index] if named else None for index, named in decisions],
            "verdicts": [VERDICTS[index] for index in predictions.verdicts.tolist()],
        }

    def goal(
        self,
        model: Classifier,
        example: Example[str],
        clean: ClassAnswer,
        target: int | None,
        source: int | None = None,
    ) -> ClassGoal:
        label = model.labels.index(example.label)
        return ClassGoal(model.labels, label, target, model.guarded, example.context)

    def check_auditable(
        self, model: Classifier, data: Dataset, clean: Sequence[ClassAnswer]
    ) -> None:
        if data.guessed:
            check_numbering(data, Predictions.stacked(clean), model.labels)

    def labels_only(self, answers: Sequence[ClassAnswer]) -> bool:
        return bool(np.isin(Predictions.stacked(answers).probabilities, (0, 1)).all())

    def audit(self, evidence: AuditEvidence[Classifier, ClassAnswer]) -> AuditResult:
        return audit_result(evidence)

    def audit_page(self, result: AuditResult) -> Page:
        return Page("tasks/classification/audit.html", audit_charts(result))
