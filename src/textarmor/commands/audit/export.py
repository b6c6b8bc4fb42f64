"""`--export`: an audit's successes as training data."""

import os
from collections.abc import Sequence
from pathlib import Path

from textarmor.commands.audit.findings import realistic_successes
from textarmor.commands.audit.settings import AuditSettings
from textarmor.core.errors import InputError
from textarmor.data.file import format_ending, refuse_packed_binary
from textarmor.data.table import Table
from textarmor.data.writing import WRITERS, write_table
from textarmor.jobs.layout import GATED_FILES, STATE
from textarmor.pages.formats import count
from textarmor.tasks.audit import Audit

_INPUTS = ("model", "data", "surrogate", "with_guard", "against", "synonyms", "prompt")


def export_file(settings: AuditSettings) -> Path | None:
    """The file to write, if any. One that cannot be written is refused before the audit starts."""
    if settings.export is None:
        return None
    path = Path(settings.export).expanduser()
    if format_ending(path) not in WRITERS:
        raise InputError(f"--export needs a file that ends in one of {', '.join(WRITERS)}.")
    refuse_packed_binary(path)
    _refuse_inputs(path, [value for name, value in vars(settings).items() if name in _INPUTS])
    if settings.out is not None:
        _refuse_results(path, Path(settings.out).expanduser())
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give --export the name of a file.")
    if path.exists() and not settings.overwrite:
        raise InputError(f"{path} exists. Choose another --export, or replace it with --overwrite.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path} in {folder}. Choose another --export.")
    return path


def _refuse_inputs(path: Path, inputs: Sequence[object]) -> None:
    """Refuse an input file, even through a link, and any place in an input folder."""
    given = [Path(each).expanduser() for each in inputs if isinstance(each, str | os.PathLike)]
    places = [place for place in (path, *path.resolve().parents) if place.exists()]
    for source in filter(os.path.exists, given):
        if any(map(source.samefile, places)):
            raise InputError(
                f"{source} is an input, which is never changed. Choose another --export."
            )


def _refuse_results(path: Path, out: Path) -> None:
    taken = [out / name for name in (*GATED_FILES, STATE)]
    is_taken = any(path.resolve().is_relative_to(each.resolve()) for each in taken)
    if is_taken or out.resolve().is_relative_to(path.resolve()):
        raise InputError(f"The audit writes its results to {path}. Choose another --export.")


def export_successes(result: Audit, path: Path) -> str:
    """Write each distinct success with its true label, and return the note that tells of it."""
    records = (row.training_row() for row in realistic_successes(result))
    distinct = list({repr(record): record for record in records if record}.values())
    titles = list(distinct[0]) if distinct else ["text", "label"]
    write_table(Table(path.name, titles, [list(record.values()) for record in distinct]), path)
    if not distinct:
        return f"No success is fit to train on, so {path} has no rows."
    return (
        f"Wrote {count(len(distinct), 'attacked text')} to {path} as training data, without "
        "padding and the successes that change the meaning. They come from the audited rows: "
        "once a model has trained on them, never report its figures on those rows."
    )
