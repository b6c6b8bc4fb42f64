"""Pairs of texts: the usual names of their columns, and pairs that share one cell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textarmor.core.errors import InputError
from textarmor.data.table import Cell, Row, Table, cell_text, fold

PAIR_TITLES = ("text", "text_pair")
"""The columns of pairs that came without names."""

_ORDERED_NAMES = (
    ("text", "text pair"),
    ("premise", "hypothesis"),
    *(
        (stem + first, stem + second)
        for stem in ("text", "sentence", "question")
        for first, second in (("1", "2"), (" 1", " 2"), (" a", " b"))
    ),
)
# Models differ in which column of such a pair they read first.
_UNORDERED_NAMES = (
    ("question", "sentence"),
    ("question", "passage"),
    ("query", "passage"),
    ("claim", "evidence"),
)


def pair_names(titles: set[str]) -> set[str]:
    """Those of these folded titles that together name a pair."""
    return {name for pair in _ORDERED_NAMES if titles.issuperset(pair) for name in pair}


def usual_pair(table: Table) -> tuple[int, ...]:
    """The two columns that have the usual names of a pair, or none."""
    if ordered := _columns_named(table, _ORDERED_NAMES):
        return ordered
    if unordered := _columns_named(table, _UNORDERED_NAMES):
        first, second = (table.columns[index] for index in unordered)
        raise InputError(
            f"{table.name} holds pairs of texts, in {first!r} and {second!r}, and their order is "
            f"not known. Give the model's order, as in --text-column {first},{second}, or name "
            "one column to use it alone."
        )
    return ()


def _columns_named(table: Table, pairs: Sequence[tuple[str, str]]) -> tuple[int, ...]:
    """The columns of the first of these pairs that the table has, with any text in the second."""
    places = {fold(title): index for index, title in enumerate(table.columns)}
    for pair in pairs:
        indices = tuple(places[name] for name in pair if name in places)
        if len(indices) == 2 and any(cell_text(row[indices[1]]).strip() for row in table.rows):
            return indices
    return ()


def with_pairs_split(table: Table) -> Table:
    """The table with two columns in place of a "text" whose cells each hold two texts."""
    if PAIR_TITLES[0] not in table.columns or PAIR_TITLES[1] in table.columns:
        return table
    column = table.columns.index(PAIR_TITLES[0])
    top = table.rows[:20]
    if not any(_is_pair(row[column]) for row in top):
        return table
    if any(len(_items(row[column])) > 2 for row in top):
        return table
    if all(_may_be_tagged(row, column) for row in top):
        return table
    rows = [
        [*row[:column], *_two_fields(table, number, row[column]), *row[column + 1 :]]
        for number, row in enumerate(table.rows)
    ]
    titles = [*table.columns[:column], *PAIR_TITLES, *table.columns[column + 1 :]]
    return replace(table, columns=titles, rows=rows)


def _items(cell: Cell) -> list[Cell]:
    return list(cell) if isinstance(cell, list | tuple | np.ndarray) else [cell]


def _is_pair(cell: Cell) -> bool:
    return len(_items(cell)) == 2


def _may_be_tagged(row: Row, column: int) -> bool:
    """Whether the cell holds single words, and another cell could hold a tag for each."""
    tokens = _items(row[column])
    if any(" " in cell_text(token).strip() for token in tokens):
        return False
    others = [cell for index, cell in enumerate(row) if index != column]
    return any(len(_items(cell)) == len(tokens) for cell in others)


def _two_fields(table: Table, row: int, cell: Cell) -> list[Cell]:
    fields = _items(cell)
    if len(fields) > 2:
        raise InputError(f"Row {row} of {table.name} has {len(fields)} texts. A pair has two.")
    return [*fields, None, None][:2]
