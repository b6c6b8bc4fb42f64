"""Opening a table of labelled texts or pairs, so that a changed copy of it can be written."""

from collections.abc import Sequence
from dataclasses import dataclass

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.copying import TableCopy, TextColumns
from textarmor.data.options import DataSource, ReadOptions
from textarmor.data.pairs import PAIR_TITLES
from textarmor.data.reading import open_source
from textarmor.data.table import Table
from textarmor.tasks.label_cells import label_cells
from textarmor.tasks.labelling import Label, saved_label
from textarmor.tasks.multilabel.tables import find_label_columns
from textarmor.tasks.table import TASKS, task_of
from textarmor.tasks.task import Task


@dataclass(frozen=True)
class SourceTable:
    """A table with all its columns, and the examples that were read from it."""

    table: Table
    columns: Columns
    data: Dataset
    row_numbers: Sequence[int]
    """The number that each row of the table has as an example."""

    @property
    def pair_titles(self) -> list[str]:
        """The titles of a pair's two columns. Single texts have none."""
        return [self.table.columns[column] for column in self.columns.pair(self.table)]

    def copy(self, labelled: Dataset, classes: Sequence[str]) -> TableCopy[Label]:
        """A copy to change and write. `labelled` has the examples, with their labels as classes."""
        edited, _ = find_label_columns(self.table, self.columns)
        texts = TextColumns(self.columns.pair(self.table) or [edited], edited)
        labels = label_cells(self.table, self.columns, labelled, classes)
        return TableCopy(self.table, texts, labels, self.row_numbers)


def open_source_table(
    source: DataSource, options: ReadOptions, names: Sequence[str], keep_row_numbers: bool
) -> SourceTable:
    """The source's table. The data of an earlier result gets one, and may keep its row numbers."""
    earlier = getattr(source, "dataset", source)
    if isinstance(earlier, Dataset):
        _require_whole_texts(task_of(earlier), earlier.name)
        table, columns = _table_of(earlier)
        data = earlier if keep_row_numbers else _renumbered(earlier, table.name)
        return SourceTable(table, columns, data, [example.row for example in data.examples])
    table, columns = open_source(source, options)
    task = next(task for task in TASKS.values() if task.recognises(table, columns))
    _require_whole_texts(task, table.name)
    data = task.read(table, columns, True, names)
    return SourceTable(table, columns, data, range(len(table.rows)))


def _require_whole_texts(task: Task, name: str) -> None:
    if task.unit != "text":
        raise InputError(f"{name} holds {task.data_noun}, and this command needs labelled texts.")


def _table_of(data: Dataset) -> tuple[Table, Columns]:
    """The examples as a table, with two columns of text if they are pairs."""
    context = data.examples[0].context
    titles = PAIR_TITLES if context else PAIR_TITLES[:1]
    rows = []
    for example, text in zip(data.examples, data.inputs, strict=True):
        fields = [text] if isinstance(text, str) else text
        rows.append([*fields, None if example.label is None else saved_label(example.label)])
    edited = titles[len(context.before) if context else 0]
    return Table("the data", [*titles, "label"], rows), Columns(edit=edited)


def _renumbered(data: Dataset, name: str) -> Dataset:
    examples = (example._replace(row=row) for row, example in enumerate(data.examples))
    return Dataset(name, tuple(examples), task=data.task)
