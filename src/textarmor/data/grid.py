"""From the lines of a CSV file or a worksheet to a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.header import Line, find_header
from textarmor.data.limits import check_shape
from textarmor.data.table import Cell, Layout, Row, Table, cell_text, fold

_NAME_THE_COLUMNS = "Give it a header, and name the columns with --text-column and --label-column."


def to_table(name: str, lines: Sequence[Line], columns: Columns, separator: str | None) -> Table:
    """The table that these non-empty lines hold. A worksheet has no `separator`."""
    if not lines:
        raise InputError(f"{name} is empty.")
    start = find_header(name, lines, columns)
    if start is None:
        width = Counter(len(line.cells) for line in lines).most_common(1)[0][0]
        numbers = [str(index + 1) for index in range(width)]
        table = _table_of_lines(name, numbers, lines, columns, Layout([], separator))
        return table.inferring("its header", _NAME_THE_COLUMNS)

    header = lines[start]
    titles = _titles(header)
    body = _without_repeated_headers(header, lines[start + 1 :])
    layout = Layout(_lines_above(lines, start, len(titles)), separator)
    table = _table_of_lines(name, titles, body, columns, layout)
    known_titles = columns.count_titles(titles)
    if known_titles == 0:
        table = table.noting(f"Line {header.number} ({listing(titles)}) was taken for the header.")
    if known_titles < 2:  # without a known title for both text and label, the header is a guess
        table = table.inferring("its header", _NAME_THE_COLUMNS)
    return table


def _titles(header: Line) -> list[str]:
    titles = header.texts
    while not titles[-1]:
        titles.pop()
    return [title or f"column {index + 1}" for index, title in enumerate(titles)]


def _without_repeated_headers(header: Line, lines: Sequence[Line]) -> list[Line]:
    """The lines, less copies of the header, which files that were joined together hold."""
    titles = header.texts
    folded = [fold(title) for title in titles]
    first = next(index for index, title in enumerate(folded) if title)
    longest = len(titles[first]) + 4  # with spaces or a byte order mark around it

    def is_header(line: Line) -> bool:
        if len(line.cells) <= first or len(cell_text(line.cells[first])) > longest:
            return False  # the quick way out for nearly every row
        return [fold(cell) for cell in line.texts] == folded

    return [line for line in lines if not is_header(line)]


def _lines_above(lines: Sequence[Line], start: int, width: int) -> list[Row]:
    """What stands above the header, with the empty lines put back."""
    is_padded = len(lines[0].cells) > 1  # a spreadsheet fills every line with separators
    blank = [""] * width if is_padded else []
    by_number = dict(lines[:start])
    return [by_number.get(number, blank) for number in range(1, lines[start].number)]


def _table_of_lines(
    name: str, titles: list[str], lines: Sequence[Line], columns: Columns, layout: Layout
) -> Table:
    """Short lines are padded. Extra cells are joined to the last column, if that holds the text."""
    width = len(titles)
    check_shape(name, len(lines), width)
    padding = [""] * width
    rows: list[list[Cell]] = [[*line.cells, *padding][:width] for line in lines]
    table = Table(name, titles, rows, layout=layout)
    separator = layout.separator
    spilled = [index for index, line in enumerate(lines) if _spills(line, width)]
    if not separator or not spilled:
        return table
    text_column, _ = columns.find(table, need_label=False)
    if text_column != width - 1 or columns.pair(table):
        raise InputError(
            f"Line {lines[spilled[0]].number} of {name} has more cells than its {width} "
            f"columns. Put a text that holds {separator!r} in double quotes."
        )
    for index in spilled:
        parts = map(cell_text, lines[index].cells[text_column:])
        rows[index][text_column] = separator.join(parts).rstrip(separator)
    return replace(table, rows=rows)


def _spills(line: Line, width: int) -> bool:
    return any(cell_text(cell).strip() for cell in line.cells[width:])
