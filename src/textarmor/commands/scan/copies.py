"""The tables that `scan` writes: the cleaned copy, the rows that it lacks, and those to review."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from textarmor.commands.labelled import LabelledTable
from textarmor.commands.scan.wording import spelt_out
from textarmor.data.file import GZIP, format_ending, is_gzipped
from textarmor.data.options import DataSource
from textarmor.data.table import Table
from textarmor.data.writing import WRITERS, for_spreadsheet, write_table
from textarmor.jobs.layout import REMOVED, SUSPECTS
from textarmor.scanning.findings import Findings
from textarmor.tasks.labelling import restored_label


def cleaned_name(source: DataSource) -> str:
    """The name of the cleaned copy, which keeps the input's format if that can be written."""
    if not isinstance(source, str | os.PathLike):
        return "cleaned.csv"
    path = Path(source)
    ending = format_ending(path)
    if ending == ".txt":
        ending = ".tsv"
    elif ending not in WRITERS:
        ending = ".csv"
    return f"cleaned{ending}{GZIP}" if is_gzipped(path) else f"cleaned{ending}"


def write_copies(labelled: LabelledTable, findings: Findings, name: str, folder: Path) -> None:
    """Write the tables. Rows that were not scanned, such as unlabelled ones, stay as they are."""
    copy = labelled.copy()
    removed = {row.row: row.reason for row in findings.rows if row.flagged}
    for row in findings.rows:
        if row.new_label is not None and not row.flagged:
            copy.set_label(row.row, restored_label(row.new_label))

    cleaned = copy.to_table(row for row in labelled.row_numbers if row not in removed)
    if format_ending(Path(labelled.source.table.name)) == format_ending(Path(name)):
        cleaned = replace(cleaned, layout=labelled.source.table.layout)
    write_table(cleaned, folder / name)

    def write_reasons(file: str, reasons: Mapping[int, str | None]) -> None:
        titles = [*map(for_spreadsheet, copy.titles), "row", "reason"]
        rows = [
            [for_spreadsheet(cell) for cell in (*copy.rows[row], row, spelt_out(reason or ""))]
            for row, reason in reasons.items()
        ]
        write_table(Table(file, titles, rows), folder / file)

    write_reasons(REMOVED, removed)
    if findings.suspects:
        suspected = {
            row: f"suspect: {suspect.phrase}"
            for suspect in findings.suspects
            for row in suspect.rows
            if row not in removed
        }
        write_reasons(SUSPECTS, suspected)
