"""xlsx workbooks."""

import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.grid import to_table
from textarmor.data.header import Line, likely_header
from textarmor.data.limits import check_bytes, check_shape, check_sheet
from textarmor.data.table import Table, fold


def read_workbook(path: Path, columns: Columns, sheet: str | None) -> Table:
    with ZipFile(path) as archive:
        check_bytes(path.name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as xml:
                    check_sheet(path.name, xml)
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        books = [openpyxl.load_workbook(file, read_only=True, data_only=v) for v in (False, True)]
        sheets = {
            page.title: _lines(path.name, page, books[1][page.title])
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
    start = likely_header(lines, columns)
    return start is not None and columns.count_titles(lines[start].texts) > 0


def _lines(name: str, page: Any, computed: Any) -> list[Line]:
    """A formula gives its saved value. With none, or an error, it gives what was typed."""
    page.reset_dimensions()  # some programs save a wrong size, which would cut the sheet short
    rows, size = list[list[Any]](), 0
    for cells in page.iter_rows(values_only=True):
        rows.append(list(cells))
        check_shape(name, len(rows), len(cells))
        check_bytes(name, size := size + sum(len(c) for c in cells if type(c) is str))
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
