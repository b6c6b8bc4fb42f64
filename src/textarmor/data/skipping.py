"""Rows that hold no example."""

from collections.abc import Container, Sequence

from textarmor.core.dataset import Skipped
from textarmor.core.errors import InputError
from textarmor.data.table import Table, fold

_REASONS = {"reject": "rejected by its annotator", "ignore": "ignored by its annotator"}


def refused_rows(table: Table, used: Container[int | None]) -> dict[int, Skipped]:
    """The rows that an annotator did not accept, as Prodigy records under "answer".

    `used` are the columns of texts and labels, in which "reject" is only a word.
    """
    titles = [fold(title) for title in table.columns]
    if "answer" not in titles:
        return {}
    column = titles.index("answer")
    if column in used:
        return {}
    answers = (str(cells[column]).strip().lower() for cells in table.rows)
    return {
        row: Skipped(row, _REASONS[answer])
        for row, answer in enumerate(answers)
        if answer in _REASONS
    }


def no_examples(table: Table, skipped: Sequence[Skipped]) -> InputError:
    """The error for a table whose rows were all skipped."""
    if any(skip.reason in _REASONS.values() for skip in skipped):
        return InputError(f'No text in {table.name} has the "answer" "accept".')
    return InputError(f"Every text in {table.name} is empty.")
