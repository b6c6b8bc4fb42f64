"""The kinds of guard, by the names that `--guard` takes. `GuardKind` lists the same names."""

from textarmor.defenses.defense import Defense
from textarmor.defenses.guard import DualArmorDefense

DEFENSES: dict[str, Defense | None] = {
    "heads": DualArmorDefense(),
    "snapshots": DualArmorDefense(needs_snapshots=True),
    "paper": DualArmorDefense(needs_snapshots=True, paper=True),
    "none": None,
}
