"""From the cells of a CSV file or a worksheet to a table: finding the header, and what is data."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.limits import check_shape
from textarmor.data.table import Layout, Table, cell_text, fold

_TITLE_LINES = 30


class Line(NamedTuple):
    number: int
    cells: Sequence[Any]

    @property
    def texts(self) -> list[str]:
        return [cell_text(cell).strip() for cell in self.cells]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.texts))


def find_header(lines: Sequence[Line], columns: Columns) -> int | None:
    """The index of the line that names the columns, or None if the data has no header."""
    top = lines[:_TITLE_LINES]
    width = Counter(line.filled for line in lines[:500]).most_common(1)[0][0]
    titles = [columns.count_titles(line.texts) for line in top]
    for wanted in (2, 1):
        for index, line in enumerate(top):
            # Above a header stand only titles and notes, which are narrower than the data.
            plausible = wanted == 2 or all(above.filled < width for above in top[:index])
            if titles[index] >= wanted and line.filled >= min(width, 2) and plausible:
                return index
    first = next((i for i, line in enumerate(top) if line.filled >= width), 0)
    later = {(i, fold(c)) for line in lines[first + 1 : 2000] for i, c in enumerate(line.texts)}
    repeats = any((i, fold(cell)) in later for i, cell in enumerate(lines[first].texts) if cell)
    return None if repeats or width == 1 else first


def to_table(name: str, lines: Sequence[Line], columns: Columns, separator: str | None) -> Table:
    """Empty lines must be left out beforehand. A worksheet has no `separator`."""
    if not lines:
        raise InputError(f"{name} is empty.")
    start = find_header(lines, columns)
    if start is None:
        width = Counter(len(line.cells) for line in lines).most_common(1)[0][0]
        header, data = [str(i + 1) for i in range(width)], list(lines)
    else:
        header = lines[start].texts
        folded = [fold(title) for title in header]
        first = next(i for i, title in enumerate(folded) if title)
        data = [  # files that were joined together repeat their header
            line
            for line in lines[start + 1 :]
            if len(line.cells) <= first
            or len(cell_text(line.cells[first])) > len(header[first]) + 4
            or [fold(cell) for cell in line.texts] != folded
        ]
    while not header[-1]:
        header.pop()
    titles = [title or f"column {i + 1}" for i, title in enumerate(header)]
    check_shape(name, len(data), len(titles))
    rows = [[*line.cells, *[""] * len(titles)][: len(titles)] for line in data]
    titled = dict(lines[: start or 0])
    blank = [""] * len(titles) * (len(lines[0].cells) > 1)  # a spreadsheet pads every line
    above = [titled.get(n, blank) for n in range(1, 0 if start is None else lines[start].number)]
    table = Table(name, titles, rows, layout=Layout(above, separator))
    spilled = [
        (row, line)
        for row, line in zip(table.rows, data, strict=True)
        if any(cell_text(cell).strip() for cell in line.cells[len(titles) :])
    ]
    if separator and spilled:
        _rejoin(table, spilled, columns, separator)
    return table


def _rejoin(
    table: Table, spilled: list[tuple[Any, Line]], columns: Columns, separator: str
) -> None:
    """Cells past the last title are the rest of a text that held the separator, if it is last."""
    last = len(table.columns) - 1
    if columns.find(table, need_label=False)[0] != last:
        raise InputError(
            f"Line {spilled[0][1].number} of {table.name} has more cells than its {last + 1} "
            f"columns. Put a text that holds {separator!r} in double quotes."
        )
    for row, line in spilled:
        row[last] = separator.join(line.cells[last:]).rstrip(separator)
