"""Choosing the few successes that a report opens with."""

from collections.abc import Sequence
from functools import partial

from textarmor.tasks.attempts import Attempt
from textarmor.tasks.findings import ShownSuccess

_EXAMPLES = 3
_READABLE = 160  # characters
_FEWEST_KEPT = 4  # words that stay, without which a reader cannot tell what the text means

# Costs, in edited words
_UNBUDGETED = 2.0
_SAME_ATTACK = 1.5
_SAME_CLASS = 0.75
_SAME_WORD = 2.0
_WEAKEST_CLASS = 2.0  # a bonus


def best_examples(successes: Sequence[Attempt], weakest: str | None = None) -> list[ShownSuccess]:
    """Successes on different texts: the easiest to read, and the least like each other.

    One without a word budget is shown only for a text that the budget was not enough for.
    Those of the `weakest` class are preferred.
    """
    within_budget = {row.row for row in successes if row.within_budget}
    left = [row for row in successes if row.within_budget or row.row not in within_budget]
    chosen: list[Attempt] = []
    while left and len(chosen) < _EXAMPLES:
        best = min(left, key=partial(_cost, chosen=chosen, weakest=weakest))
        chosen.append(best)
        left = [row for row in left if row.text != best.text]
    return [ShownSuccess(**row.model_dump(), mistake=row.mistake) for row in chosen]


def _cost(row: Attempt, chosen: Sequence[Attempt], weakest: str | None) -> float:
    cost = _reading_cost(row) + sum(_likeness(row, other) for other in chosen)
    return cost - _WEAKEST_CLASS if weakest in row.classes else cost


def _reading_cost(row: Attempt) -> float:
    """Few edits are best, in a text that is neither long nor a fragment, and stays much alike."""
    length = len(row.adversarial or "")
    cost = min(max(length / _READABLE - 1, 0), 2)
    if not row.within_budget:
        return cost + _UNBUDGETED + abs(length - len(row.text)) / _READABLE
    cost += row.words + (1 - (row.similarity or 0))
    if len(row.text.split()) - row.words < _FEWEST_KEPT:
        cost += 1
    if not all(edit.new.isascii() or not edit.old.isascii() for edit in row.edits):
        cost += 0.5  # a look-alike shows a reader no change
    return cost


def _likeness(row: Attempt, other: Attempt) -> float:
    cost = 0.0
    if row.attack == other.attack:
        cost += _SAME_ATTACK
    if _lost(row) & _lost(other):
        cost += _SAME_CLASS
    if _replaced(row) & _replaced(other):
        cost += _SAME_WORD
    return cost


def _lost(row: Attempt) -> set[str]:
    return {label for label, _ in row.confusions}


def _replaced(row: Attempt) -> set[str]:
    return {edit.old.lower() for edit in row.edits if edit.old}
