"""The file of `--augmented`: the training rows with attacked copies, to train on elsewhere."""

from pathlib import Path

from textarmor.commands.harden.defending import Defended
from textarmor.commands.harden.plan import Plan
from textarmor.commands.harden.settings import HardenSettings
from textarmor.core.errors import InputError
from textarmor.data.formats import format_ending
from textarmor.data.table import Table
from textarmor.data.writing import WRITERS, write_table
from textarmor.defenses.augmentation import augmented
from textarmor.jobs.folder import refuse_inputs
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.table import task_of


def augmented_file(settings: HardenSettings) -> Path | None:
    """The file to write, if any. It is never an input, and replacing one needs `--overwrite`."""
    if settings.augmented is None:
        return None
    path = Path(settings.augmented).expanduser()
    if format_ending(path) not in WRITERS:
        raise InputError(f"--augmented must end in one of {', '.join(WRITERS)}.")
    if path.exists():
        refuse_inputs([path], [settings.data, settings.test, settings.calibration])
        if not settings.overwrite or path.is_dir():
            raise InputError(
                f"{path} exists. Choose another --augmented, or replace it with --overwrite."
            )
    return path


def write_augmented(path: Path, plan: Plan, defended: Defended, seed: int) -> None:
    """Write DATA's rows, and then copies with the edits that hurt the model most."""
    model = plan.trained or defended.model.unwrap()
    examples = augmented(model, plan.whole, defended.corrector, seed).examples
    cells_of = hardening_of(task_of(plan.whole)).cells
    originals = len(plan.whole.examples)
    records = [
        {**cells_of(example), "row": example.row, "augmented": i >= originals}
        for i, example in enumerate(examples)
    ]
    rows = [list(record.values()) for record in records]
    write_table(Table(path.name, list(records[0]), rows), path)
