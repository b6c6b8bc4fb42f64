"""Has the training data been poisoned, and which rows?"""

import os
from dataclasses import replace
from pathlib import Path

from textarmor.commands.inputs import sampled
from textarmor.commands.scan.report import scan_verdict
from textarmor.commands.scan.result import ScanResult
from textarmor.commands.scan.settings import ScanSettings
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.reading import to_dataset
from textarmor.data.table import Layout, Table
from textarmor.data.writing import WRITERS, for_spreadsheet, writable, write_table
from textarmor.jobs.layout import REMOVED, RESULT_FILES
from textarmor.models.architectures.vocabulary import remembering
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo
from textarmor.scanning.scanner import Scanner
from textarmor.tasks.reading import open_table, read_dataset, require_classes
from textarmor.training.problem import Problem

_FEWEST_ROWS = 30


@command(ScanSettings)
def scan(settings: ScanSettings, run: Run) -> ScanResult:
    """Find triggers, wrong labels and duplicates from the texts and labels alone.

    Returns:
        The findings. The result serves as the cleaned data: `train("logreg", scan(data))`.
    """
    source = getattr(settings.data, "dataset", None) or settings.data
    table, text, label = open_table(source, settings)
    read = source if isinstance(source, Dataset) else to_dataset(table, text, label)
    whole, classes = training_classes(read, settings.label_names)
    data = sampled(whole, settings, settings.seed)
    if len(data.examples) < _FEWEST_ROWS:
        raise InputError(f"A scan needs {_FEWEST_ROWS} or more labelled rows.")
    trusted = None
    if settings.trusted is not None:
        trusted = require_classes(read_dataset(settings.trusted, settings), "scan")
        trusted = match_labels(trusted, classes)

    saved = run.saved_settings(trusted=trusted and trusted.name)
    cleaned = _cleaned_name(settings.data)
    run.claim(
        saved,
        data.examples,
        trusted and trusted.examples,
        files=(*RESULT_FILES, cleaned, REMOVED),
        inputs=[settings.data, settings.trusted],
    )
    with remembering():
        scanner = Scanner(
            Problem(data.examples, classes), settings.seed, settings.device, run.progress
        )
        found = scanner.findings(trusted.examples if trusted else (), settings.remove_doubtful)
    pairs = zip(data.examples, found["rows"], strict=True)
    kept = tuple(e._replace(label=row.new_label or e.label) for e, row in pairs if not row.flagged)
    result = ScanResult(
        **found,
        notes=data_notes(DataInfo.of(data)),
        data=DataInfo.of(data),
        settings=saved,
        unscanned=len(whole.examples) - len(data.examples),
        dataset=replace(data, examples=kept),
    )
    place = {e.row: i for i, e in enumerate(read.examples)} if read is source else None
    run.write_more = lambda folder: _write_copies(
        table, text, label, whole, result, place, folder / cleaned
    )
    return result.model_copy(update={"verdict": scan_verdict(result)})


def _cleaned_name(data: object) -> str:
    """The cleaned copy keeps the input's format, if we can write that."""
    ending = Path(data).suffix.lower() if isinstance(data, str | os.PathLike) else ""
    if ending == ".txt":
        return "cleaned.tsv"
    return f"cleaned{ending}" if ending in WRITERS else "cleaned.csv"


def _write_copies(
    table: Table,
    text: int,
    label: int,
    whole: Dataset,
    result: ScanResult,
    place: dict[int, int] | None,
    path: Path,
) -> None:
    """Rows that were not scanned, such as those without a label, are kept as they are."""
    if place:  # data in memory has lost the rows that its numbers count
        whole = replace(whole, examples=tuple(e._replace(row=place[e.row]) for e in whole.examples))
    titles, rows, spelling = writable(table, text, label, whole)
    removed = {}
    for found in result.rows:
        index = place[found.row] if place else found.row
        if found.flagged:
            removed[index] = [
                for_spreadsheet(cell) for cell in (*rows[index], found.row, found.reason)
            ]
        elif found.new_label:
            rows[index][label] = spelling.get(found.new_label, found.new_label)
    kept = [row for index, row in enumerate(rows) if index not in removed]
    same_format = Path(table.name).suffix.lower() == path.suffix
    write_table(
        Table(table.name, titles, kept, layout=table.layout if same_format else Layout()), path
    )
    headings = [*map(for_spreadsheet, titles), "row", "reason"]
    write_table(Table(table.name, headings, list(removed.values())), path.with_name(REMOVED))
