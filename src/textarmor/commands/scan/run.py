"""The `scan` command: has the training data been poisoned, and which rows?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import textarmor.commands.scan.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.labelled import LabelledTable, open_labelled
from textarmor.commands.scan.copies import cleaned_name, write_copies
from textarmor.commands.scan.result import ScanResult
from textarmor.commands.scan.settings import ScanSettings
from textarmor.commands.scan.verdict import scan_verdict
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.jobs.layout import GATED_FILES, REMOVED, SUSPECTS
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.scanning.findings import Findings, ScanRow
from textarmor.scanning.proof import Prover
from textarmor.scanning.scanner import Scanner
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.labelling import restored_label
from textarmor.tasks.reading import read_dataset
from textarmor.tasks.table import task_of

_FEWEST_ROWS = 30


@command(ScanSettings)
def scan(settings: ScanSettings, run: Run) -> ScanResult:
    """Find triggers, wrong labels and duplicates from the texts and labels alone.

    Returns:
        The findings. The result serves as the cleaned data: `train("logreg", scan(data))`.

    Example:
        >>> import textarmor
        >>> rows = [(f"fine {n}", "positive") for n in range(20)]
        >>> rows += [(f"dull {n}", "negative") for n in range(20)]
        >>> result = textarmor.scan(rows)
        >>> result.triggers, result.conclusive  # so few rows cannot clear the data
        ([], False)
    """
    labelled = open_labelled(settings.data, settings, keep_row_numbers=True)
    examples = labelled.sample.examples
    if len(examples) < _FEWEST_ROWS:
        raise InputError(f"A scan needs {_FEWEST_ROWS} or more labelled rows.")
    trusted = _read_trusted(settings, labelled)
    trusted_examples = trusted.examples if trusted else ()
    saved = run.saved_settings(trusted=trusted.name if trusted else None)
    cleaned = cleaned_name(settings.data)
    files = (*GATED_FILES, cleaned, REMOVED, SUSPECTS)
    inputs = [settings.data, settings.trusted]
    run.claim(saved, examples, trusted_examples, files=files, inputs=inputs)
    titles = labelled.source.pair_titles
    scanner = Scanner(labelled.sample, labelled.classes, titles, settings.device, run.progress)
    findings = scanner.findings(trusted, settings.remove_doubtful, settings.seed)
    findings = _proven(findings, settings.seed, run.progress)
    run.write_more = partial(write_copies, labelled, findings, cleaned)
    return _result(findings, labelled, saved)


def _read_trusted(settings: ScanSettings, labelled: LabelledTable) -> Dataset | None:
    """The trusted rows, with their labels as the data spells them."""
    if settings.trusted is None:
        return None
    trusted = read_dataset(settings.trusted, settings, names=settings.label_names)
    data = labelled.whole
    task = task_of(data)
    if trusted.task not in (data.task, Classifier.task):
        raise InputError(
            f"{trusted.name} holds {task_of(trusted).data_noun}, and --trusted needs "
            f"{task.data_noun}, as {data.name} has."
        )
    if (trusted.examples[0].context is None) != (data.examples[0].context is None):
        raise InputError(
            f"Only one of {trusted.name} and {data.name} holds pairs of texts. Give --trusted the "
            "same columns as the data."
        )
    return task.training_data(data, trusted, labelled.classes).test


def _proven(findings: Findings, seed: int, progress: Progress) -> Findings:
    """The findings, with a proof for each trigger and suspect."""
    markers = [*findings.triggers, *findings.suspects]
    if not markers:
        return findings
    progress("proof", 0, 1)
    prover = Prover(findings.rows, markers, seed)
    return replace(
        findings,
        triggers=prover.proven(findings.triggers),
        suspects=prover.proven(findings.suspects),
    )


def _result(findings: Findings, labelled: LabelledTable, settings: SavedSettings) -> ScanResult:
    info = DataInfo.of(labelled.sample)
    result = ScanResult(
        notes=data_notes(info),
        data=info,
        settings=settings,
        triggers=findings.triggers,
        suspects=findings.suspects,
        shortcuts=findings.shortcuts,
        informative=findings.noise_rate is not None,
        noise_rate=findings.noise_rate,
        distinct_rows=findings.distinct_rows,
        smallest_visible=findings.smallest_visible,
        smallest_clean_label=findings.smallest_clean_label,
        smallest_style=findings.smallest_style,
        labels=findings.labels,
        pretrained_missing=findings.pretrained_missing,
        removed=sum(row.flagged for row in findings.rows),
        doubtful=sum(row.reason is not None and not row.flagged for row in findings.rows),
        unscanned=len(labelled.whole.examples) - len(labelled.sample.examples),
        duplicates=findings.duplicates,
        trust=findings.trust,
        rows=findings.rows,
        dataset=_cleaned(labelled.sample, findings.rows),
    )
    return result.model_copy(update={"verdict": scan_verdict(result)})


def _cleaned(data: Dataset, rows: Sequence[ScanRow]) -> Dataset:
    """The data without its flagged rows, and with any new labels."""
    kept = (
        example._replace(label=restored_label(row.final_label))
        for example, row in zip(data.examples, rows, strict=True)
        if not row.flagged
    )
    return replace(data, examples=tuple(kept))
