"""Opening a labelled table, for the commands that write a changed copy of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from textarmor.commands.inputs import sampled
from textarmor.commands.settings import DataOptions
from textarmor.core.dataset import Dataset
from textarmor.data.copying import TableCopy
from textarmor.data.labels import training_classes
from textarmor.data.options import DataSource
from textarmor.data.reading import to_dataset
from textarmor.data.table import Table
from textarmor.tasks.reading import open_table


@dataclass(frozen=True)
class LabelledTable:
    """The user's table with all its columns, and the labelled examples in it."""

    table: Table
    text_column: int
    label_column: int
    row_numbers: Sequence[int]
    """The number that each row of the table has as an example."""
    classes: tuple[str, ...]
    whole: Dataset
    """Every row that has a text and a label."""
    sample: Dataset
    """Those that `--rows` or `--rows-per-class` asks for. Without either, it is `whole`."""

    def copy(self) -> TableCopy:
        """A copy of the table to change and write."""
        return TableCopy(
            self.table, self.text_column, self.label_column, self.whole, self.row_numbers
        )


def open_labelled(
    source: DataSource, options: DataOptions, *, keep_row_numbers: bool = False
) -> LabelledTable:
    """Read a table of texts and their classes. Its rows are numbered from 0.

    With `keep_row_numbers`, the data in an earlier result keeps the numbers that it has there.
    """
    table, text_column, label_column = open_table(source, options)
    earlier = getattr(source, "dataset", source)
    row_numbers: Sequence[int]
    if keep_row_numbers and isinstance(earlier, Dataset):
        data = earlier
        row_numbers = [example.row for example in earlier.examples]
    else:
        data = to_dataset(table, text_column, label_column)
        row_numbers = range(len(table.rows))
    whole, classes = training_classes(data, options.label_names)
    sample = sampled(whole, options, options.seed)
    return LabelledTable(table, text_column, label_column, row_numbers, classes, whole, sample)
