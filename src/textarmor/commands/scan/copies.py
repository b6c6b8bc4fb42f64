"""The two tables that `scan` writes: the cleaned copy, and the rows that it leaves out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from textarmor.commands.labelled import LabelledTable
from textarmor.data.file import GZIP, format_ending, is_gzipped
from textarmor.data.options import DataSource
from textarmor.data.table import Table
from textarmor.data.writing import WRITERS, for_spreadsheet, write_table
from textarmor.jobs.layout import REMOVED
from textarmor.scanning.findings import ScanRow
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


def write_copies(
    labelled: LabelledTable, scanned: Sequence[ScanRow], name: str, folder: Path
) -> None:
    """Write both tables. Rows that were not scanned, such as unlabelled ones, stay as they are."""
    copy = labelled.copy()
    reasons = {row.row: row.reason for row in scanned if row.flagged}
    for row in scanned:
        if row.new_label is not None and not row.flagged:
            copy.set_label(row.row, restored_label(row.new_label))

    cleaned = copy.to_table(row for row in labelled.row_numbers if row not in reasons)
    if format_ending(Path(labelled.source.table.name)) == format_ending(Path(name)):
        cleaned = replace(cleaned, layout=labelled.source.table.layout)
    write_table(cleaned, folder / name)

    titles = [*map(for_spreadsheet, copy.titles), "row", "reason"]
    removed = [
        [for_spreadsheet(cell) for cell in (*copy.rows[row], row, reason)]
        for row, reason in reasons.items()
    ]
    write_table(Table(REMOVED, titles, removed), folder / REMOVED)
