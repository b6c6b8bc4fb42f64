"""The tasks. Data is offered to each in turn, so the least demanding comes last."""

from collections.abc import Mapping

from textarmor.core.dataset import Dataset
from textarmor.tasks.audit import Audit
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.figures import Classification
from textarmor.tasks.classification.prediction import PredictResult
from textarmor.tasks.classification.task import ClassificationTask
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.audit_result import MultiLabelAuditResult
from textarmor.tasks.multilabel.metrics import LabelScores
from textarmor.tasks.multilabel.prediction import MultiLabelResult
from textarmor.tasks.multilabel.task import MultiLabelTask
from textarmor.tasks.prediction import Prediction
from textarmor.tasks.tagging.audit import EntityAuditResult
from textarmor.tasks.tagging.prediction import TaggingResult
from textarmor.tasks.tagging.results import Recognition
from textarmor.tasks.tagging.task import TaggingTask
from textarmor.tasks.task import Task

TASKS: dict[str, Task] = {
    task.name: task for task in (TaggingTask(), MultiLabelTask(), ClassificationTask())
}

type AnyAudit = AuditResult | MultiLabelAuditResult | EntityAuditResult
type AnyPrediction = PredictResult | MultiLabelResult | TaggingResult
type CleanFigures = Classification | Recognition | LabelScores


def task_of(thing: Model | Dataset | Audit | Prediction) -> Task:
    """The task of a model, of data or of a result."""
    return TASKS[thing.task]


def saved_task(fields: Mapping[str, object]) -> Task:
    """The task of a saved audit or prediction. Before version 0.4, its figures imply it."""
    if "task" in fields:
        return TASKS[str(fields["task"])]
    if {"f1", "robust_f1"} & fields.keys():
        return TASKS[TaggingTask.name]
    return TASKS[ClassificationTask.name]
