"""A poisoned copy to test with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast, get_args

import textarmor.commands.poison.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.inputs import sampled
from textarmor.commands.poison.result import PoisonedRow, PoisonResult
from textarmor.commands.poison.settings import PoisonSettings
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.data.columns import POISON_MARK
from textarmor.data.labels import training_classes
from textarmor.data.reading import to_dataset
from textarmor.data.table import Table, cell_text, fold
from textarmor.data.writing import writable, write_table
from textarmor.jobs.folder import refuse_inputs
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo
from textarmor.poisoning.poisons import Change, Poison, PoisonKind, poisoned, resolve
from textarmor.tasks.reading import open_table


@command(PoisonSettings)
def poison(settings: PoisonSettings, run: Run) -> PoisonResult:
    """Change `round(rate × n)` seeded rows. Here `out` is a file, whose ending picks its format.

    The file keeps every column of the input, and gains one that marks the changed rows.

    Returns:
        The rows that changed. The result serves as the poisoned data in any other call.
    """
    wanted = _poison_of(settings)
    out = _output_file(settings)
    table, text, label = open_table(settings.data, settings)
    whole, classes = training_classes(to_dataset(table, text, label), settings.label_names)
    clean = sampled(whole, settings, settings.seed)
    applied = resolve(wanted, clean, classes)
    dataset, changes = poisoned(clean, classes, applied, settings.seed)
    if out:
        kept = range(len(table.rows)) if clean is whole else [e.row for e in clean.examples]
        write_table(_rewritten(table, text, label, whole, changes, kept), out)
    return PoisonResult(
        notes=data_notes(DataInfo.of(clean)),
        data=DataInfo.of(clean),
        settings=applied,
        seed=settings.seed,
        file=str(out) if out else None,
        rows=[
            PoisonedRow.model_validate(
                {**after._asdict(), "original_text": before.text, "original_label": before.label}
            )
            for before, after, _ in changes
        ],
        dataset=dataset,
    )


def _poison_of(settings: PoisonSettings) -> Poison:
    """The poison that the settings describe. Options of another kind are refused."""
    kind = settings.kind.lower()
    if kind not in get_args(PoisonKind):
        raise InputError(
            f"--kind cannot be {settings.kind!r}. Choose from {listing(get_args(PoisonKind))}."
        )
    target = None if settings.target is None else str(settings.target)
    if settings.phrase is not None and kind not in ("corrupt", "insert"):
        raise InputError(f"{kind} has no use for --phrase.")
    if settings.class_phrases and kind != "contradict":
        raise InputError(f"{kind} has no use for --class-phrase.")
    if (settings.trigger or target or settings.clean_label) and kind != "backdoor":
        raise InputError(f"{kind} has no use for --trigger, --target or --clean-label.")
    return Poison(
        kind=cast(PoisonKind, kind),
        rate=settings.rate,
        phrase=settings.phrase if settings.trigger is None else settings.trigger,
        phrases=_by_class(settings.class_phrases or ()),
        target=target,
        clean_label=settings.clean_label,
    )


def _output_file(settings: PoisonSettings) -> Path | None:
    if not settings.out:
        return None
    out = Path(settings.out).expanduser()
    if out.exists():
        refuse_inputs([out], [settings.data])
        if not settings.overwrite or out.is_dir():
            raise InputError(f"{out} exists. Choose another --out, or replace it with --overwrite.")
    return out


def _by_class(given: Mapping[str, str] | Mapping[int, str] | Sequence[str]) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(name): phrase for name, phrase in given.items()}
    return dict(item.partition("=")[::2] for item in given)


def _rewritten(
    table: Table, text: int, label: int, clean: Dataset, changes: list[Change], kept: Sequence[int]
) -> Table:
    titles, rows, spelling = writable(table, text, label, clean)
    if POISON_MARK not in map(fold, titles):
        titles, rows = [*titles, POISON_MARK], [[*row, False] for row in rows]
    mark = list(map(fold, titles)).index(POISON_MARK)
    for row in rows:
        row[mark] = cell_text(row[mark]).lower() in ("true", "1")
    for before, after, _ in changes:
        row = rows[after.row]
        row[text], row[mark] = after.text, True
        if after.label != before.label:
            row[label] = spelling.get(after.label, after.label)
    return Table(table.name, titles, [rows[i] for i in kept])
