"""How far attacks move the words that a network attends to."""

from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.core.replies import spread_sample
from textarmor.explanations.focus import FocusMaps, WordMap, stability
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.figures import Focus
from textarmor.tasks.model import Model
from textarmor.tasks.pairs import input_of

_FOCUS_ROWS = 40  # for each attack


def add_focus(model: Model, attempts: Sequence[list[Attempt]], progress: Progress) -> list[Focus]:
    """Give some rows of each attack their `focus_stability`, in place.

    Returns:
        The maps of each attack's first success. There are none for a model without gradients.
    """
    if not (model.white_box() and model.unwrap().encoder):
        return []
    maps = FocusMaps(model)
    shown: list[Focus] = []
    for step, rows in enumerate(attempts):
        progress("focus", step, len(attempts))
        with suppress(InputError):  # a network without a last block has no maps
            shown += _measure(maps, cast(list[AttackRow], rows), model.labels)[:1]
    return shown


def _measure(maps: FocusMaps, rows: list[AttackRow], labels: Sequence[str]) -> list[Focus]:
    """Replace a sample of the rows by measured ones, and give the maps of its successes."""
    edited = [
        index
        for index, row in enumerate(rows)
        if row.in_sample and row.stratum and row.strongest.edits
    ]
    sample = {index: rows[index] for index in spread_sample(edited, _FOCUS_ROWS)}
    changes = [
        (input_of(row.text, row.context), row.strongest.candidate, labels.index(row.label))
        for row in sample.values()
    ]
    successes = []
    for (index, row), (before, after) in zip(sample.items(), maps.around(changes), strict=True):
        value = stability(before, after, row.strongest.candidate)
        rows[index] = row.model_copy(update={"focus_stability": value})
        if row.status == "success" and value is not None:
            focus = Focus(
                row=row.row,
                attack=row.attack,
                stability=value,
                before=_listed(before),
                after=_listed(after),
            )
            successes.append(focus)
    return successes


def _listed(weights: WordMap) -> list[tuple[int, int, float]]:
    return [(start, end, weight) for (start, end), weight in weights.items()]
