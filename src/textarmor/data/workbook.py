"""xlsx workbooks."""

import warnings
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.grid import Line, find_header, to_table
from textarmor.data.table import Table, fold


def read_workbook(path: Path, columns: Columns, sheet: str | None) -> Table:
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        books = [openpyxl.load_workbook(file, read_only=True, data_only=v) for v in (False, True)]
        sheets = {
            page.title: _lines(page, books[1][page.title])
            for page in books[0].worksheets
            if (fold(page.title) == fold(sheet) if sheet else page.sheet_state == "visible")
        }
    filled = {title: lines for title, lines in sheets.items() if lines}
    titled = [lines for lines in filled.values() if _has_titles(lines, columns)]
    choices = titled or list(filled.values())
    if len(choices) > 1 or not sheets:
        raise InputError(
            f"Name the sheet of {path.name} to read with --sheet: {listing(books[0].sheetnames)}."
        )
    return to_table(path.name, choices[0] if choices else [], columns, None)


def _has_titles(lines: list[Line], columns: Columns) -> bool:
    start = find_header(lines, columns)
    return start is not None and columns.count_titles(lines[start].texts) > 0


def _lines(page: Any, computed: Any) -> list[Line]:
    """A formula gives its saved value. With none, or an error, it gives what was typed."""
    page.reset_dimensions()  # some programs save a wrong size, which would cut the sheet short
    rows = [list(row) for row in page.iter_rows(values_only=True)]
    if any(isinstance(cell, str) and cell.startswith("=") for row in rows for cell in row):
        computed.reset_dimensions()
        for row, results in zip(rows, computed.iter_rows(), strict=True):
            for i, result in enumerate(results):
                if result.value is not None and result.data_type != "e":
                    row[i] = result.value
    lines = (
        Line(number, [unescape(cell) if isinstance(cell, str) else cell for cell in row])
        for number, row in enumerate(rows, 1)
    )
    return [line for line in lines if line.filled]
