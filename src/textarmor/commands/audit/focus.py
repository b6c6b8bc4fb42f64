"""How far attacks move the words that a network attends to."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.explanations.focus import Focuser, stability
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.figures import Focus
from textarmor.tasks.classification.network import NetworkModel
from textarmor.tasks.model import Model

_FOCUS_ROWS = 40  # for each attack


def add_focus(model: Model, attempts: Sequence[list[Attempt]], progress: Progress) -> list[Focus]:
    """Gives some rows of each attack their stability, and returns the maps of its first success."""
    shown: list[Focus] = []
    if not isinstance(network := model.white_box(), NetworkModel):
        return shown
    attacks = cast(Sequence[list[AttackRow]], attempts)
    focuser = Focuser(network)
    for step, rows in enumerate(attacks):
        progress("focus", step, len(attacks))
        edited = [i for i, row in enumerate(rows) if row.strongest.edits]
        chosen = edited[:: -(-len(edited) // _FOCUS_ROWS) or 1]
        changes = [
            (r.text, r.strongest.candidate, model.labels.index(r.label))
            for r in map(rows.__getitem__, chosen)
        ]
        with suppress(InputError):  # a network without a last block has no maps
            for i, (before, after) in zip(chosen, focuser.maps(changes), strict=True):
                value = stability(before, after, rows[i].strongest.candidate)
                row = rows[i] = rows[i].model_copy(update={"focus_stability": value})
                first = not shown or shown[-1].attack != row.attack
                if first and row.status == "success" and value is not None:
                    maps = ([(*span, w) for span, w in side.items()] for side in (before, after))
                    shown.append(
                        Focus(
                            row=row.row,
                            attack=row.attack,
                            stability=value,
                            before=next(maps),
                            after=next(maps),
                        )
                    )
    return shown
