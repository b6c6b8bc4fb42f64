"""The kinds of guard, by the names that `--guard` takes."""

DEFENSES: dict[str, str | None] = {
    "corrector": "textarmor.defenses.correcting:CORRECTOR",
    "heads": "textarmor.defenses.guard:HEADS",
    "snapshots": "textarmor.defenses.guard:SNAPSHOTS",
    "paper": "textarmor.defenses.guard:PAPER",
    "none": None,
}
"""Where each one's `Defense` is. They are not imported here, since `--help` reads this table."""
