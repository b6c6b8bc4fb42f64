"""A copy of the user's table in which texts and labels change, and all else stays as it was."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from textarmor.data.pairs import PAIR_TITLES
from textarmor.data.table import Cell, Table, cell_text, fold

type Rows = dict[int, list[Cell]]
"""The cells of each row, by the number that its example carries."""


class TextColumns(NamedTuple):
    """Where a table holds its texts."""

    fields: Sequence[int]
    """One column, or the two of a pair in their order."""
    edited: int
    """The column whose text may be changed."""


class LabelCells[Label](Protocol):
    """The form in which a table holds its labels."""

    @property
    def columns(self) -> Sequence[int]:
        """The columns that hold them."""

    def prepare(self, rows: Rows) -> None:
        """Make the rows' labels ready to be written to a file."""

    def write(self, cells: list[Cell], label: Label) -> None:
        """Give a row this label."""


class TableCopy[Label]:
    """An editable copy of a table. Rows go by the numbers that their examples carry."""

    def __init__(
        self,
        table: Table,
        texts: TextColumns,
        labels: LabelCells[Label],
        row_numbers: Sequence[int],
    ) -> None:
        """`row_numbers` has a number for each of the table's rows, in order."""
        self._name = table.name
        self._texts = texts
        self._labels = labels
        self.titles = list(table.columns)
        self.rows = {n: list(row) for n, row in zip(row_numbers, table.rows, strict=True)}
        had_no_header = self.titles == [str(index + 1) for index in range(len(self.titles))]
        if had_no_header:
            for column, title in zip(texts.fields, PAIR_TITLES, strict=False):
                self.titles[column] = title
            if len(labels.columns) == 1:
                self.titles[labels.columns[0]] = "label"
        labels.prepare(self.rows)

    def set_text(self, row: int, text: str) -> None:
        """Replace a row's text. The other field of a pair stays."""
        self.rows[row][self._texts.edited] = text

    def set_label(self, row: int, label: Label) -> None:
        """Replace a row's label, in the table's own form."""
        self._labels.write(self.rows[row], label)

    def mark(self, title: str, rows: Iterable[int]) -> None:
        """Set these rows to true in a column of marks, which is added if the table lacks it."""
        if title not in map(fold, self.titles):
            self.titles.append(title)
            for cells in self.rows.values():
                cells.append(False)
        column = [fold(each) for each in self.titles].index(title)
        # Marks from an earlier run stay. A file may hold them as text.
        for cells in self.rows.values():
            cells[column] = cell_text(cells[column]).lower() in ("true", "1")
        for row in rows:
            self.rows[row][column] = True

    def to_table(self, rows: Iterable[int]) -> Table:
        """A table of these rows, to write."""
        return Table(self._name, self.titles, [self.rows[row] for row in rows])
