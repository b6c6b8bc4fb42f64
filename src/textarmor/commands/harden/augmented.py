"""The file of `--augmented`: the training rows with attacked copies, to train on elsewhere."""

from pathlib import Path

from textarmor.commands.harden.defending import Defended
from textarmor.commands.harden.plan import Plan
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.training_file import training_file
from textarmor.data.table import Table
from textarmor.data.writing import write_table
from textarmor.defenses.augmentation import augmented
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.table import task_of

_INPUTS = ("model", "data", "test", "calibration", "prompt")


def augmented_file(settings: HardenSettings) -> Path | None:
    """The file to write, if any. It is never an input, and replacing one needs `--overwrite`."""
    return training_file(settings.augmented, "--augmented", _INPUTS, settings)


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
