"""Tagging as a task."""

from collections.abc import Sequence

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.core.verdicts import VERDICTS
from textarmor.data.columns import Columns
from textarmor.data.table import Table
from textarmor.pages.page import Page
from textarmor.pages.result import SavedSettings
from textarmor.tasks.audit import AuditEvidence
from textarmor.tasks.tagging.audit import EntityAuditResult, entity_audit_result
from textarmor.tasks.tagging.data import (
    entity_types,
    match_types,
    to_tagged,
    training_tags,
    types_match,
)
from textarmor.tasks.tagging.entities import Entity
from textarmor.tasks.tagging.goal import EntityGoal
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.prediction import TaggingResult, tagging_result
from textarmor.tasks.tagging.results import TaggedRow, mentions
from textarmor.tasks.tagging.tables import tagged_table
from textarmor.tasks.task import ReplyColumns, Task, TrainingData
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.tasks.tagging.loss import TaggingLoss
lazy from textarmor.tasks.tagging.network import NetworkTagger


class TaggingTask(Task[Tagger, Tagging, EntityAuditResult]):
    """A label is a tuple of entities, and a text is its tokens with one space between."""

    name = Tagger.task
    model_noun = "tagger"
    data_noun = "tagged tokens"
    data_hint = "a CoNLL file, or columns of tokens and tags"
    unit = "span"
    head = "ForTokenClassification"
    labels_name_model = False
    typo_weight = 0.7  # more costs a tagger much of its clean F1
    attempt_type = TaggedRow
    audit_type = EntityAuditResult
    prediction_type = TaggingResult

    def recognises(self, table: Table, columns: Columns) -> bool:
        return tagged_table(table, columns) is not None

    def read(
        self, table: Table, columns: Columns, need_label: bool, names: Sequence[str]
    ) -> Dataset:
        sentences = tagged_table(table, columns)
        assert sentences
        return to_tagged(sentences, names)

    def training_data(
        self, data: Dataset, test: Dataset | None, names: Sequence[str]
    ) -> TrainingData:
        if test is not None:
            test = match_types(test, entity_types(data))
        return TrainingData(data, test, training_tags(data))

    def match(
        self, model: Tagger, data: Dataset, names: Sequence[str], need_label: bool
    ) -> Dataset:
        model.tokenised = data.task == self.name
        if not model.tokenised:
            return data
        unnamed = model.labels[0].startswith("LABEL_")
        if names and (unnamed or not types_match(data, model.types)):
            model.rename(names)  # otherwise they only named the data's numbers
        return match_types(data, model.types, model.labels)

    def classes(self, example: Example[tuple[Entity, ...]]) -> list[str]:
        return [entity.type for entity in example.label]

    def network_model(self, name: str, labels: Sequence[str], encoder: Encoder) -> NetworkTagger:
        return NetworkTagger(name, labels, encoder)

    def loss(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> TaggingLoss:
        return TaggingLoss(encoder, labels)

    def prediction(
        self, model: Tagger, data: Dataset, answers: Sequence[Tagging], settings: SavedSettings
    ) -> TaggingResult:
        return tagging_result(model, data, answers, settings)

    def reply(self, model: Tagger, texts: Sequence[Text]) -> ReplyColumns:
        answers = model.answer(texts)
        predictions: list[object] = [
            [mention.model_dump() for mention in mentions(text, answer.entities)]
            for text, answer in zip(model.single(texts), answers, strict=True)
        ]
        return {
            "predictions": predictions,
            "verdicts": [VERDICTS[answer.verdict] for answer in answers],
        }

    def goal(
        self,
        model: Tagger,
        example: Example[tuple[Entity, ...]],
        clean: Tagging,
        target: int | None,
        source: int | None = None,
    ) -> EntityGoal:
        return EntityGoal(model.labels, example.label, clean)

    def check_auditable(self, model: Tagger, data: Dataset, clean: Sequence[Tagging]) -> None:
        if not any(example.label for example in data.examples):
            raise InputError(f"The rows of {data.name} have no entities to attack.")

    def audit(self, evidence: AuditEvidence[Tagger, Tagging]) -> EntityAuditResult:
        return entity_audit_result(evidence)

    def audit_page(self, result: EntityAuditResult) -> Page:
        return Page("tasks/tagging/audit.html")
