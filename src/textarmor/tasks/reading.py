"""From DATA to the examples of whichever task it holds."""

from collections.abc import Sequence

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.options import DataSource, ReadOptions
from textarmor.data.reading import open_source, within_limits
from textarmor.data.table import Table
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.table import TASKS, task_of
from textarmor.tasks.task import Task


def read_dataset(
    source: DataSource, options: ReadOptions, *, need_label: bool = True, names: Sequence[str] = ()
) -> Dataset:
    """The source's examples. `names` are the user's names for labels that are numbers."""
    if data := _in_memory(source):
        return data
    table, columns = open_source(source, options)
    task = _task_for(table, columns)
    return within_limits(task.read(table, columns, need_label, names))


def require_classes(data: Dataset, needed_by: str) -> Dataset:
    """Refuse data that does not give each text one class, which `needed_by` requires."""
    task = task_of(data)
    if task.name != Classifier.task:
        raise InputError(
            f"{data.name} holds {task.data_noun}, and {needed_by} needs labelled texts."
        )
    return data


def require_classifier(model: Model, needed_by: str, reason: str) -> Classifier:
    """Refuse a model that does not give each text one class, which `needed_by` requires."""
    if not isinstance(model, Classifier):
        kind = task_of(model).model_noun
        raise InputError(
            f"{model.name} is a {kind}, and {needed_by} is made for classifiers, since {reason}."
        )
    return model


def require_same_task(model: Model, data: Dataset, need_label: bool) -> None:
    """Refuse data with another task's labels. Where none are needed, plain texts will do."""
    plain_texts = data.task == Classifier.task and not need_label
    task = task_of(model)
    if task.takes(data) or plain_texts:
        return
    raise InputError(
        f"{model.name} is a {task.model_noun}, which needs {task.data_noun}, but {data.name} "
        f"holds {task_of(data).data_noun}. Give it {task.data_hint}."
    )


def _task_for(table: Table, columns: Columns) -> Task:
    return next(task for task in TASKS.values() if task.recognises(table, columns))


def _in_memory(source: DataSource) -> Dataset | None:
    """The source as examples, if it is some already, as the result of `poison` or `scan` is."""
    data = getattr(source, "dataset", source)
    return data if isinstance(data, Dataset) else None
