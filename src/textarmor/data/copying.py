"""A copy of the user's table in which texts and labels change, and all else stays as it was."""

from collections.abc import Iterable, Sequence

from textarmor.core.dataset import Dataset
from textarmor.data.table import Cell, Table, cell_text, fold


class TableCopy:
    """An editable copy of a table. Rows go by the numbers that their examples carry."""

    def __init__(
        self,
        table: Table,
        text_column: int,
        label_column: int,
        data: Dataset,
        row_numbers: Sequence[int],
    ) -> None:
        """`data` holds the table's labelled examples, and `row_numbers` numbers all its rows."""
        self._name = table.name
        self._text_column = text_column
        self._label_column = label_column
        self.titles = list(table.columns)
        self.rows = {n: list(row) for n, row in zip(row_numbers, table.rows, strict=True)}
        had_no_header = self.titles == [str(index + 1) for index in range(len(self.titles))]
        if had_no_header:
            self.titles[text_column] = "text"
            self.titles[label_column] = "label"
        self._label_cells: dict[str, Cell] = {}
        for example in data.examples:
            cells = self.rows[example.row]
            if data.class_order:  # the names behind the indices would not reach the file
                cells[label_column] = example.label
            self._label_cells.setdefault(example.label, cells[label_column])

    def set_text(self, row: int, text: str) -> None:
        """Replace a row's text."""
        self.rows[row][self._text_column] = text

    def set_label(self, row: int, label: str) -> None:
        """Replace a row's label, spelt and typed as in the first row of that class."""
        self.rows[row][self._label_column] = self._label_cells.get(label, label)

    def mark(self, title: str, rows: Iterable[int]) -> None:
        """Set these rows to true in a column of marks, which is added if the table lacks it."""
        if title not in map(fold, self.titles):
            self.titles.append(title)
            for cells in self.rows.values():
                cells.append(False)
        column = [fold(each) for each in self.titles].index(title)
        for cells in self.rows.values():
            cells[column] = cell_text(cells[column]).lower() in ("true", "1")
        for row in rows:
            self.rows[row][column] = True

    def to_table(self, rows: Iterable[int]) -> Table:
        """A table of these rows, to write."""
        return Table(self._name, self.titles, [self.rows[row] for row in rows])
