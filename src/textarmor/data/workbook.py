"""xlsx workbooks."""

import warnings
from typing import Any
from zipfile import ZipFile

lazy import openpyxl
lazy from openpyxl.utils.escape import unescape

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.file import DataFile
from textarmor.data.grid import to_table
from textarmor.data.header import Line, likely_header
from textarmor.data.limits import check_bytes, check_shape, check_sheet
from textarmor.data.table import Cell, Table, fold

type Worksheet = Any  # openpyxl has no types


def read_workbook(file: DataFile) -> Table:
    """The table of the sheet that the user named, or else of the one visible sheet with data."""
    _check_size(file)
    with warnings.catch_warnings(action="ignore"), file.path.open("rb") as stream:
        # One load gives each formula as it was typed, and the other gives its saved value.
        typed = openpyxl.load_workbook(stream, read_only=True)
        computed = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = [
            _read_sheet(file.name, sheet, computed[sheet.title])
            for sheet in typed.worksheets
            if _is_wanted(sheet, file.sheet)
        ]
    filled = [lines for lines in sheets if lines]
    titled = [lines for lines in filled if _has_titles(lines, file.columns)]
    choices = titled or filled
    if len(choices) > 1 or not sheets:
        raise InputError(
            f"Name the sheet of {file.name} to read with --sheet: {listing(typed.sheetnames)}."
        )
    return to_table(file.name, choices[0] if choices else [], file.columns, None)


def _check_size(file: DataFile) -> None:
    with ZipFile(file.path) as archive:
        check_bytes(file.name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as xml:
                    check_sheet(file.name, xml)


def _is_wanted(sheet: Worksheet, title: str | None) -> bool:
    if title:
        return fold(sheet.title) == fold(title)
    return bool(sheet.sheet_state == "visible")


def _has_titles(lines: list[Line], columns: Columns) -> bool:
    start = likely_header(lines, columns)
    return start is not None and columns.count_titles(lines[start].texts) > 0


def _read_sheet(name: str, typed: Worksheet, computed: Worksheet) -> list[Line]:
    """The non-empty lines of a sheet, which is given both as typed and as computed."""
    rows = _read_cells(name, typed)
    if any(isinstance(cell, str) and cell.startswith("=") for row in rows for cell in row):
        _replace_formulas(rows, computed)
    lines = (
        Line(number, [unescape(cell) if isinstance(cell, str) else cell for cell in row])
        for number, row in enumerate(rows, 1)
    )
    return [line for line in lines if line.filled]


def _read_cells(name: str, sheet: Worksheet) -> list[list[Cell]]:
    sheet.reset_dimensions()  # some programs save a wrong size, which would cut the sheet short
    rows = []
    characters = 0
    for cells in sheet.iter_rows(values_only=True):
        rows.append(list(cells))
        characters += sum(len(cell) for cell in cells if isinstance(cell, str))
        check_shape(name, len(rows), len(cells))
        check_bytes(name, characters)
    return rows


def _replace_formulas(rows: list[list[Cell]], computed: Worksheet) -> None:
    """Put each formula's saved value in its place, unless that value is missing or an error."""
    computed.reset_dimensions()
    for row, results in zip(rows, computed.iter_rows(), strict=True):
        for index, result in enumerate(results):
            if result.value is not None and result.data_type != "e":
                row[index] = result.value
