"""From the cells of a CSV file or a worksheet to a table."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.header import Line, find_header
from textarmor.data.limits import check_shape
from textarmor.data.table import Layout, Table, cell_text, fold


def to_table(name: str, lines: Sequence[Line], columns: Columns, separator: str | None) -> Table:
    """Empty lines must be left out beforehand. A worksheet has no `separator`."""
    if not lines:
        raise InputError(f"{name} is empty.")
    start = find_header(name, lines, columns)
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
    known_titles = 0 if start is None else columns.count_titles(titles)
    if start is not None and not known_titles:
        table = table.noting(
            f"Line {lines[start].number} ({listing(titles)}) was taken for the header."
        )
    if known_titles < 2:
        remedy = "Give it a header, and name the columns with --text-column and --label-column."
        table = table.inferring("its header", remedy)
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
