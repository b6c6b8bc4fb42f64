"""Writing a table so that it reads back unchanged."""

import csv
import gzip
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, time
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
lazy import pyarrow
lazy from openpyxl import Workbook
lazy from openpyxl.cell import WriteOnlyCell
lazy from pyarrow import parquet

from textarmor.core.errors import InputError
from textarmor.data.file import format_ending, is_gzipped, refuse_packed_binary
from textarmor.data.table import Cell, Table, cell_text, is_nan
from textarmor.jobs.files import replacing

_XLSX_CELL_CHARACTERS = 32_767
# These are written as _xHHHH_: control characters, and the "_" of text that looks like that escape.
_XLSX_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _write_delimited(table: Table, stream: BinaryIO, separator: str) -> None:
    layout = table.layout
    with io.TextIOWrapper(stream, layout.encoding, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=layout.separator or separator)
        writer.writerows([*layout.above, table.columns])
        writer.writerows(map(cell_text, row) for row in table.rows)


def _json_records(table: Table) -> Iterator[bytes]:
    for row in table.rows:
        cells = (None if is_nan(cell) else cell for cell in row)
        yield json.dumps(dict(zip(table.columns, cells, strict=True)), default=str).encode()


def _write_json_lines(table: Table, stream: BinaryIO) -> None:
    stream.write(b"\n".join(_json_records(table)) + b"\n")


def _write_json(table: Table, stream: BinaryIO) -> None:
    stream.write(b"[\n" + b",\n".join(_json_records(table)) + b"\n]\n")


def _write_parquet(table: Table, stream: BinaryIO) -> None:
    places = range(len(table.columns))
    columns = [_arrow_column([row[place] for row in table.rows]) for place in places]
    parquet.write_table(pyarrow.Table.from_arrays(columns, table.columns), stream)


def _arrow_column(cells: Sequence[Cell]) -> pyarrow.Array:
    if {list, str} <= set(map(type, cells)):  # Arrow would split a string into its letters
        return pyarrow.array([cell_text(cell) for cell in cells])
    try:
        return pyarrow.array(cells)
    except pyarrow.ArrowException:  # a spreadsheet's column may mix numbers and text
        return pyarrow.array([cell_text(cell) for cell in cells])


def _write_workbook(table: Table, stream: BinaryIO) -> None:
    lines = [*table.layout.above, table.columns, *table.rows]
    rows = [[_xlsx_value(cell) for cell in line] for line in lines]
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # never a formula, whatever it starts with
        sheet.append(cells)
    book.save(stream)


def _xlsx_value(cell: Cell) -> str | float | date | time | None:
    if cell is None or isinstance(cell, int | float | date | time):
        return cell
    text = _XLSX_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", cell_text(cell))
    if len(text) > _XLSX_CELL_CHARACTERS:
        raise InputError(
            f"An xlsx cell holds {_XLSX_CELL_CHARACTERS:,} characters. Write another format."
        )
    return text


WRITERS: dict[str, Callable[[Table, BinaryIO], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".json": _write_json,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
"""The writer for each ending."""


def write_table(table: Table, path: Path) -> None:
    """Write the table, whole or not at all, in the format that the file's ending names."""
    write = WRITERS.get(format_ending(path))
    if write is None:
        raise InputError(f"{path.name} must end in one of {', '.join(WRITERS)}.")
    refuse_packed_binary(path)
    rows = [list(map(plain_cell, row)) for row in table.rows]
    table = replace(table, columns=_distinct_titles(table.columns), rows=rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary, temporary.open("wb") as stream:
        if is_gzipped(path):
            # With no name and no time in its header, the same table gives the same bytes.
            with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed:
                write(table, cast(BinaryIO, packed))
        else:
            write(table, stream)


def plain_cell(cell: Cell) -> Cell:
    """The cell with a list in place of an array, a tuple or a set, as every format can hold it."""
    if isinstance(cell, np.ndarray | np.str_ | np.integer):
        return cast(Cell, cell.tolist())
    if isinstance(cell, set | frozenset):
        return sorted(map(plain_cell, cell), key=cell_text)
    if isinstance(cell, list | tuple):
        return [plain_cell(item) for item in cell]
    return cell


def _distinct_titles(titles: Sequence[str]) -> list[str]:
    """A repeated title gains its column's number, since a record would lose one of the two."""
    return [
        f"{title} {index + 1}" if title in titles[:index] else title
        for index, title in enumerate(titles)
    ]


def for_spreadsheet[T](value: T) -> T | str:
    """A cell of a CSV report, which a spreadsheet must not take for a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
