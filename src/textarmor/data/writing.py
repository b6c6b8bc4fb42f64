"""Writing a table in any format that we read, so that it reads back unchanged."""

import csv
import json
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import Any

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.table import Table, cell_text
from textarmor.jobs.files import replacing

_XLSX_CELL = 32_767  # characters
_XLSX_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _delimited(table: Table, path: Path, separator: str) -> None:
    with path.open("w", encoding=table.layout.encoding, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=table.layout.separator or separator)
        writer.writerows([*table.layout.above, table.columns])
        writer.writerows(map(cell_text, row) for row in table.rows)


def _json(table: Table, path: Path, lines: bool) -> None:
    def record(row: Any) -> str:
        cells = (None if isinstance(c, float) and c != c else c for c in row)
        return json.dumps(dict(zip(table.columns, cells, strict=True)), default=str)

    records = map(record, table.rows)
    path.write_text("\n".join(records) + "\n" if lines else "[\n" + ",\n".join(records) + "\n]\n")


def _parquet(table: Table, path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    def column(cells: tuple[Any, ...]) -> Any:
        try:
            return pyarrow.array(cells)
        except pyarrow.ArrowException:  # a spreadsheet's column may mix numbers and text
            return pyarrow.array([cell_text(cell) for cell in cells])

    columns = [column(cells) for cells in zip(*table.rows, strict=True)]
    parquet.write_table(pyarrow.Table.from_arrays(columns, table.columns), path)


def _workbook(table: Table, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def escaped(value: Any) -> Any:
        if value is None or isinstance(value, int | float | date | time):
            return value
        text = _XLSX_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", cell_text(value))
        if len(text) > _XLSX_CELL:
            raise InputError(f"An xlsx cell holds {_XLSX_CELL:,} characters. Write another format.")
        return text

    def cell(value: Any) -> Any:
        written = WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            written.data_type = "s"  # never a formula, whatever it starts with
        return written

    rows = [
        [escaped(value) for value in row]
        for row in (*table.layout.above, table.columns, *table.rows)
    ]
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(path)


WRITERS: dict[str, Callable[[Table, Path], None]] = {
    ".csv": partial(_delimited, separator=","),
    ".tsv": partial(_delimited, separator="\t"),
    ".jsonl": partial(_json, lines=True),
    ".json": partial(_json, lines=False),
    ".parquet": _parquet,
    ".xlsx": _workbook,
}


def write_table(table: Table, path: Path) -> None:
    """The file's ending picks the format."""
    if not (write := WRITERS.get(path.suffix.lower())):
        raise InputError(f"{path.name} must end in one of {', '.join(WRITERS)}.")
    # Records would lose one of two columns that share a title.
    titles = [
        t if t not in table.columns[:i] else f"{t} {i + 1}" for i, t in enumerate(table.columns)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary:
        write(replace(table, columns=titles), temporary)


def for_spreadsheet(value: Any) -> Any:
    """A cell of a CSV report, which a spreadsheet must not take for a formula."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky else value


def writable(
    table: Table, text: int, label: int, data: Dataset
) -> tuple[list[str], list[list[Any]], dict[str | None, Any]]:
    """Titles and rows to change, and each label as its first row spells and types it."""
    titles, rows = list(table.columns), [list(row) for row in table.rows]
    if data.class_order:  # the names behind the indices would not reach the file
        for example in data.examples:
            rows[example.row][label] = example.label
    if titles == [str(i + 1) for i in range(len(titles))]:  # the input had no header
        titles[text], titles[label] = "text", "label"
    return titles, rows, {e.label: rows[e.row][label] for e in reversed(data.examples)}
