"""A poisoned copy to test with."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.poisoning import Poison, PoisonedRow, PoisonResult
from textarmor.core.results import DataInfo
from textarmor.data.columns import POISON_MARK
from textarmor.data.labels import training_classes
from textarmor.data.reading import DataOptions, open_table, to_dataset
from textarmor.data.table import Table, cell_text, fold
from textarmor.data.writing import writable, write_table
from textarmor.loading import Names, split_names
from textarmor.poisoning.poisons import Change, poisoned, resolve
from textarmor.report.verdict import data_notes
from textarmor.runtime.collection import seldom_collecting
from textarmor.store.folder import refuse_inputs
from textarmor.workflows.inputs import (
    OutputOptions,
    SampleOptions,
    checked,
    only,
    refuse_unknown,
    sampled,
)


class PoisonOptions(DataOptions, SampleOptions, OutputOptions, total=False):
    labels: Names | None


@seldom_collecting()
def poison(
    data: Any,
    kind: str,
    rate: float,
    *,
    phrase: str | None = None,
    class_phrases: Mapping[Any, str] | Sequence[str] | None = None,
    trigger: str | None = None,
    target: str | int | None = None,
    clean_label: bool = False,
    **options: Unpack[PoisonOptions],
) -> PoisonResult:
    """Change `round(rate × n)` seeded rows. Here `out` is a file, whose ending picks its format.

    The file keeps every column of the input, and gains one that marks the changed rows.
    """
    refuse_unknown(PoisonOptions, options)
    settings = checked(
        Poison,
        kind=kind.lower(),
        rate=rate,
        phrase=phrase if trigger is None else trigger,
        phrases=_by_class(class_phrases or {}),
        target=None if target is None else str(target),
        clean_label=clean_label,
    )
    for flag, given, kinds in (
        ("--phrase", phrase is not None, ("corrupt", "insert")),
        ("--class-phrase", class_phrases, ("contradict",)),
        (
            "--trigger, --target or --clean-label",
            trigger or settings.target or clean_label,
            ("backdoor",),
        ),
    ):
        if given and settings.kind not in kinds:
            raise InputError(f"{settings.kind} has no use for {flag}.")
    out = Path(given_out).expanduser() if (given_out := options.get("out")) else None
    if out and out.exists():
        refuse_inputs([out], [data])
        if not options.get("overwrite") or out.is_dir():
            raise InputError(f"{out} exists. Choose another --out, or replace it with --overwrite.")

    table, text, label = open_table(data, **only(DataOptions, options))
    assert label is not None
    names = options.get("labels")
    whole, classes = training_classes(to_dataset(table, text, label), names and split_names(names))
    clean, seed = sampled(whole, options), options.get("seed", 0)
    settings = resolve(settings, clean, classes)
    dataset, changes = poisoned(clean, classes, settings, seed)
    if out:
        kept = range(len(table.rows)) if clean is whole else [e.row for e in clean.examples]
        write_table(_rewritten(table, text, label, whole, changes, kept), out)
    return PoisonResult(
        notes=data_notes(DataInfo.of(clean)),
        data=DataInfo.of(clean),
        settings=settings,
        seed=seed,
        file=str(out) if out else None,
        rows=[
            PoisonedRow.model_validate(
                {**after._asdict(), "original_text": before.text, "original_label": before.label}
            )
            for before, after, _ in changes
        ],
        dataset=dataset,
    )


def _by_class(given: Mapping[Any, str] | Sequence[str]) -> dict[str, str]:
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
