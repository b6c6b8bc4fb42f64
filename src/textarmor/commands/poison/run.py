"""The `poison` command: a poisoned copy of the data to test with."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import textarmor.commands.poison.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.labelled import LabelledTable, open_labelled
from textarmor.commands.poison.result import PoisonedRow, PoisonResult
from textarmor.commands.poison.settings import PoisonSettings
from textarmor.commands.skeleton import Run, command
from textarmor.core.errors import InputError, listing
from textarmor.data.columns import POISON_MARK
from textarmor.data.table import Table
from textarmor.data.writing import write_table
from textarmor.jobs.folder import refuse_inputs
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo
from textarmor.poisoning.poison import Change, Poison, PoisonKind
from textarmor.poisoning.poisons import POISONS, poisoned, resolve


@command(PoisonSettings)
def poison(settings: PoisonSettings, run: Run) -> PoisonResult:
    """Change `round(rate × n)` seeded rows. Here `out` is a file, whose ending picks its format.

    The file keeps every column of the input, and gains one that marks the changed rows.

    Returns:
        The rows that changed. The result serves as the poisoned data in any other call.

    Example:
        >>> import textarmor
        >>> rows = [("a fine film", "positive"), ("a dull film", "negative")]
        >>> result = textarmor.poison(rows, "backdoor", 0.5, trigger="zq", target="positive")
        >>> [(row.row, row.label, "zq" in row.text) for row in result.rows]
        [(1, 'positive', True)]
    """
    requested = _poison_of(settings)
    out = _output_file(settings)
    labelled = open_labelled(settings.data, settings)
    resolved = resolve(requested, labelled.sample, labelled.classes)
    dataset, changes = poisoned(labelled.sample, labelled.classes, resolved, settings.seed)
    if out:
        write_table(_poisoned_table(labelled, changes), out)
    info = DataInfo.of(labelled.sample)
    return PoisonResult(
        notes=data_notes(info),
        data=info,
        settings=resolved,
        seed=settings.seed,
        file=str(out) if out else None,
        rows=[PoisonedRow.of(change) for change in changes],
        dataset=dataset,
    )


def _poison_of(settings: PoisonSettings) -> Poison:
    """The poison that the settings describe."""
    kind = next((kind for kind in POISONS if kind == settings.kind.lower()), None)
    if kind is None:
        raise InputError(f"--kind cannot be {settings.kind!r}. Choose from {listing(POISONS)}.")
    _refuse_unused_options(settings, kind)
    return Poison(
        kind=kind,
        rate=settings.rate,
        phrase=settings.phrase if settings.trigger is None else settings.trigger,
        phrases=_phrases_by_class(settings.class_phrases or ()),
        style=settings.style,
        target=None if settings.target is None else str(settings.target),
        clean_label=settings.clean_label,
        remove_target=settings.remove_target,
    )


def _refuse_unused_options(settings: PoisonSettings, kind: PoisonKind) -> None:
    """Refuse an option that belongs to another kind of poison."""
    specific = {name for poisoner in POISONS.values() for name in poisoner.options}
    unused = specific - POISONS[kind].options
    for declared in settings.declarations():
        if declared.name not in unused:
            continue
        value = getattr(settings, declared.name)
        if value not in (declared.default, (), [], {}):
            raise InputError(f"{kind} has no use for {declared.flag}.")


def _phrases_by_class(
    given: Mapping[str, str] | Mapping[int, str] | Sequence[str],
) -> dict[str, str]:
    """Each class's phrase, from a mapping or from items such as "negative=what a bore"."""
    if isinstance(given, Mapping):
        return {str(name): phrase for name, phrase in given.items()}
    return {name: phrase for name, _, phrase in (item.partition("=") for item in given)}


def _output_file(settings: PoisonSettings) -> Path | None:
    """The file to write, if any. It is never the input, and replacing one needs `--overwrite`."""
    if not settings.out:
        return None
    out = Path(settings.out).expanduser()
    if out.exists():
        refuse_inputs([out], [settings.data])
        if not settings.overwrite or out.is_dir():
            raise InputError(f"{out} exists. Choose another --out, or replace it with --overwrite.")
    return out


def _poisoned_table(labelled: LabelledTable, changes: Sequence[Change]) -> Table:
    """The input with the changes made and marked. Of a sample, only its rows are kept."""
    copy = labelled.copy()
    for before, after, _ in changes:
        copy.set_text(after.row, after.text)
        if after.label != before.label:
            copy.set_label(after.row, after.label)
    copy.mark(POISON_MARK, (change.after.row for change in changes))
    if labelled.sample is labelled.whole:
        return copy.to_table(labelled.row_numbers)
    return copy.to_table(example.row for example in labelled.sample.examples)
