"""`--export`: an audit's successes as training data."""

from pathlib import Path

from textarmor.commands.audit.findings import realistic_successes
from textarmor.commands.audit.settings import AuditSettings
from textarmor.commands.training_file import training_file
from textarmor.data.table import Table
from textarmor.data.writing import write_table
from textarmor.pages.formats import count
from textarmor.tasks.audit import Audit

_INPUTS = ("model", "data", "surrogate", "with_guard", "against", "synonyms", "prompt")


def export_file(settings: AuditSettings) -> Path | None:
    """The file to write, if any. One that cannot be written is refused before the audit starts."""
    return training_file(settings.export, "--export", _INPUTS, settings)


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
