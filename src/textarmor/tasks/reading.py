"""From DATA to the examples of whichever task it holds."""

from collections.abc import Sequence
from typing import NamedTuple

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.options import DataSource, ReadOptions
from textarmor.data.pairs import PAIR_TITLES
from textarmor.data.reading import open_source, within_limits
from textarmor.data.table import Table
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.tables import find_label_columns
from textarmor.tasks.table import TASKS, task_of
from textarmor.tasks.task import Task


class OpenTable(NamedTuple):
    """A table with all its columns, and the examples in it."""

    table: Table
    text_column: int
    """Of a pair, the field that may be edited."""
    pair: tuple[int, ...]
    """The two columns of a pair, in the order that a model reads them. Empty for single texts."""
    label_columns: tuple[int, ...]
    """One column of classes or of lists, or one of 0 and 1 for each label."""
    data: Dataset
    row_numbers: Sequence[int]
    """The number that each row of the table has as an example."""


def read_dataset(
    source: DataSource, options: ReadOptions, *, need_label: bool = True, names: Sequence[str] = ()
) -> Dataset:
    """The source's examples. `names` are the user's names for labels that are numbers."""
    if data := _in_memory(source):
        return data
    table, columns = open_source(source, options)
    task = _task_for(table, columns)
    return within_limits(task.read(table, columns, need_label, names))


def open_table(source: DataSource, options: ReadOptions) -> tuple[Table, int, int]:
    """A table of texts and their classes, with the indices of those two columns.

    `open_examples` takes pairs and lists of labels too.
    """
    if data := _in_memory(source):
        classified = require_classes(data, "this command")
        source = [(example.text, example.label) for example in classified.examples]
    table, columns = open_source(source, options)
    _refuse_other_tasks(_task_for(table, columns), table.name, "this command")
    if columns.pair(table):
        raise InputError(f"{table.name} holds pairs, and this command needs single texts.")
    text, label = columns.find(table, need_label=True)
    assert label is not None
    return table, text, label


def open_examples(source: DataSource, options: ReadOptions, names: Sequence[str] = ()) -> OpenTable:
    """The labelled texts or pairs of a source, with the table that holds them."""
    if data := _in_memory(source):
        _refuse_tagged(task_of(data), data.name)
        return _tabulated(data)
    table, columns = open_source(source, options)
    task = _task_for(table, columns)
    _refuse_tagged(task, table.name)
    text, labels = find_label_columns(table, columns)
    data = task.read(table, columns, True, names)
    return OpenTable(table, text, columns.pair(table), labels, data, range(len(table.rows)))


def _tabulated(data: Dataset) -> OpenTable:
    """Examples that came without a table, in one."""
    context = data.examples[0].context
    titles = PAIR_TITLES if context else PAIR_TITLES[:1]
    rows = []
    for example, text in zip(data.examples, data.inputs, strict=True):
        fields = [text] if isinstance(text, str) else text
        label = list(example.label) if isinstance(example.label, tuple) else example.label
        rows.append([*fields, label])
    return OpenTable(
        table=Table(data.name, [*titles, "label"], rows),
        text_column=len(context.before) if context else 0,
        pair=(0, 1) if context else (),
        label_columns=(len(titles),),
        data=data,
        row_numbers=[example.row for example in data.examples],
    )


def _refuse_tagged(task: Task, name: str) -> None:
    if task.unit != "text":
        _refuse_other_tasks(task, name, "this command")


def require_classes(data: Dataset, needed_by: str) -> Dataset:
    """Refuse data that does not give each text one class, which `needed_by` requires."""
    _refuse_other_tasks(task_of(data), data.name, needed_by)
    return data


def require_classifier(model: Model, needed_by: str) -> Classifier:
    """Refuse a model that does not give each text one class, which `needed_by` requires."""
    if not isinstance(model, Classifier):
        kind = task_of(model).model_noun
        raise InputError(f"{model.name} is a {kind}, and {needed_by} is made for classifiers.")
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


def _refuse_other_tasks(task: Task, name: str, needed_by: str) -> None:
    if task.name != Classifier.task:
        raise InputError(f"{name} holds {task.data_noun}, and {needed_by} needs labelled texts.")


def _task_for(table: Table, columns: Columns) -> Task:
    return next(task for task in TASKS.values() if task.recognises(table, columns))


def _in_memory(source: DataSource) -> Dataset | None:
    """The source as examples, if it is some already, as the result of `poison` or `scan` is."""
    data = getattr(source, "dataset", source)
    return data if isinstance(data, Dataset) else None
