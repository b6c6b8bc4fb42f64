"""Has the training data been poisoned, and which rows?"""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.progress import silent
from textarmor.core.results import DataInfo
from textarmor.core.scanning import ScanResult, ScanSettings
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.reading import DataOptions, open_table, read_dataset, to_dataset, untagged
from textarmor.data.table import Layout, Table
from textarmor.data.writing import WRITERS, for_spreadsheet, writable, write_table
from textarmor.loading import split_names
from textarmor.report.scan import scan_verdict
from textarmor.report.verdict import data_notes
from textarmor.runtime.collection import seldom_collecting
from textarmor.scanning.scanner import Scanner
from textarmor.store.folder import claim
from textarmor.store.layout import RESULT_FILES
from textarmor.training.problem import Problem
from textarmor.workflows.inputs import checked, only, refuse_unknown, sampled
from textarmor.workflows.outputs import save
from textarmor.workflows.train import TrainOptions

_FEWEST_ROWS = 30
_REMOVED = "removed.csv"


@seldom_collecting()
def scan(
    data: Any,
    *,
    trusted: Any = None,
    remove_doubtful: bool = False,
    fail_on_trigger: bool = False,
    **options: Unpack[TrainOptions],
) -> ScanResult:
    """Find triggers, wrong labels and duplicates from the texts and labels alone.

    Args:
        data: Labelled texts: a file, a data frame or a list of pairs. It is never changed.
        trusted: Rows that are known to be right. They reveal labels that were flipped wholesale.
        remove_doubtful: Whether the cleaned copy also leaves out merely doubtful labels.
        fail_on_trigger: Makes `result.passed` false if there is a trigger, or if the scan could
            not have seen one: it was a sample, or the rows are too few, or the labels tell nothing.
        **options: How to read and sample the data, and `out`, the folder for the cleaned copy.

    Returns:
        The findings, which can be passed on as the cleaned data: `train("logreg", scan(data))`.
    """
    refuse_unknown(TrainOptions, options)
    reading = only(DataOptions, options)
    source = getattr(data, "dataset", None) or data
    table, text, label = open_table(source, **reading)
    assert label is not None
    read = source if isinstance(source, Dataset) else to_dataset(table, text, label)
    whole, classes = training_classes(read, split_names(options.get("labels") or ()))
    dataset = sampled(whole, options)
    if len(dataset.examples) < _FEWEST_ROWS:
        raise InputError(f"A scan needs {_FEWEST_ROWS} or more labelled rows.")
    known = None
    if trusted is not None:
        known = match_labels(untagged(read_dataset(trusted, **reading), "scan"), classes)
    settings = checked(
        ScanSettings,
        trusted=known and known.name,
        remove_doubtful=remove_doubtful,
        fail_on_trigger=fail_on_trigger,
        rows=options.get("rows"),
        rows_per_class=options.get("rows_per_class"),
        seed=options.get("seed", 0),
    )
    cleaned = _cleaned_name(data)
    out = options.get("out")
    if out is not None:
        _protect_inputs([data, trusted], Path(out).expanduser())
    identity = settings.model_dump(exclude={"fail_on_trigger"})
    job = ["scan", identity, dataset.examples, known and known.examples]
    with claim(
        out, job, options.get("overwrite", False), (*RESULT_FILES, cleaned, _REMOVED)
    ) as output:
        device = options.get("device", "auto")
        progress = options.get("progress", silent)
        scanner = Scanner(Problem(dataset.examples, classes), settings.seed, device, progress)
        found = scanner.findings(known.examples if known else (), remove_doubtful)
        pairs = zip(dataset.examples, found["rows"], strict=True)
        kept = tuple(
            e._replace(label=row.new_label or e.label) for e, row in pairs if not row.flagged
        )
        result = ScanResult(
            **found,
            notes=data_notes(DataInfo.of(dataset)),
            data=DataInfo.of(dataset),
            settings=settings,
            unscanned=len(whole.examples) - len(dataset.examples),
            dataset=replace(dataset, examples=kept),
        )
        place = {e.row: i for i, e in enumerate(read.examples)} if read is source else None
        return save(
            result.model_copy(update={"verdict": scan_verdict(result)}),
            output,
            lambda folder: _write_copies(
                table, text, label, whole, result, place, folder / cleaned
            ),
        )


def _cleaned_name(data: object) -> str:
    """The cleaned copy keeps the input's format, if we can write that."""
    ending = Path(data).suffix.lower() if isinstance(data, str | os.PathLike) else ""
    if ending == ".txt":
        return "cleaned.tsv"
    return f"cleaned{ending}" if ending in WRITERS else "cleaned.csv"


def _protect_inputs(inputs: Iterable[object], folder: Path) -> None:
    """Refuse an input that is, under any name, a file that a scan replaces or deletes."""
    names = [*RESULT_FILES, _REMOVED, *(f"cleaned{ending}" for ending in WRITERS)]
    outputs = [folder.resolve() / name for name in names]
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        path = Path(source).expanduser()
        if path.exists() and any(own.exists() and own.samefile(path) for own in outputs):
            raise InputError(f"{path} is an input, which is never changed. Choose another --out.")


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
    write_table(Table(table.name, headings, list(removed.values())), path.with_name(_REMOVED))
