"""Opening a labelled table, for the commands that write a changed copy of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from textarmor.commands.inputs import sampled
from textarmor.commands.settings import DataOptions
from textarmor.core.dataset import Dataset
from textarmor.data.copying import TableCopy
from textarmor.data.options import DataSource
from textarmor.tasks.labelled import SourceTable, open_source_table
from textarmor.tasks.labelling import Label
from textarmor.tasks.table import task_of


@dataclass(frozen=True)
class LabelledTable:
    """The user's table with all its columns, and the labelled examples in it."""

    source: SourceTable
    classes: tuple[str, ...]
    whole: Dataset
    """Every row that has a text and a label."""
    sample: Dataset
    """Those that `--rows` or `--rows-per-class` asks for. Without either, it is `whole`."""

    @property
    def row_numbers(self) -> Sequence[int]:
        """The number that each row of the table has as an example."""
        return self.source.row_numbers

    def copy(self) -> TableCopy[Label]:
        """A copy of the table to change and write."""
        return self.source.copy(self.whole, self.classes)


def open_labelled(
    source: DataSource, options: DataOptions, *, keep_row_numbers: bool = False
) -> LabelledTable:
    """Read a table of texts, or pairs of them, and their labels. Its rows are numbered from 0.

    With `keep_row_numbers`, the data in an earlier result keeps the numbers that it has there.
    """
    names = options.label_names
    opened = open_source_table(source, options, names, keep_row_numbers)
    whole, _, classes = task_of(opened.data).training_data(opened.data, None, names)
    return LabelledTable(opened, classes, whole, sampled(whole, options, options.seed))
