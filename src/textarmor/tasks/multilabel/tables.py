"""Reading a column of lists of labels, or a column of 0 and 1 for each label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.labels import is_missing, label_key
from textarmor.data.options import split_names
from textarmor.data.reading import to_dataset
from textarmor.data.table import Cell, Table, cell_text, fold
from textarmor.tasks.cells import list_items
from textarmor.tasks.classification.data import as_single_labels
from textarmor.tasks.multilabel.data import Labels
from textarmor.tasks.multilabel.model import MultiLabelModel

INDICATORS = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}


def holds_label_sets(table: Table, columns: Columns) -> bool:
    """Whether several label columns are named, or some row lists more or fewer than one label."""
    if indicator_titles(table, columns):
        return True
    try:
        _, column = columns.find(table, need_label=True)
    except InputError:
        return False
    assert column is not None
    cells = [row[column] for row in table.rows]
    several = any(items is not None and len(items) != 1 for items in map(list_items, cells))
    return several and not any(map(_is_nested, cells))


def _is_nested(cell: Cell) -> bool:
    """Whether it holds records or lists, such as the spans of entities, which are no labels."""
    items = cell if isinstance(cell, list | tuple | np.ndarray) else [cell]
    return any(isinstance(item, list | tuple | dict | np.ndarray) for item in items)


def read_label_sets(
    table: Table, columns: Columns, need_label: bool, names: Sequence[str]
) -> Dataset:
    """The table's examples. If each has exactly one label, they are those of classification."""
    pair = columns.pair(table)
    if indicator_titles(table, columns):
        text, indicators = find_label_columns(table, columns)
        order = tuple(table.columns[column] for column in indicators)
        labels = [_indicated(table, row, indicators) for row in range(len(table.rows))]
    else:
        text, column = columns.find(table, need_label=need_label)
        if column is None:
            return to_dataset(table, text, None, pair)
        order = tuple(table.class_names.get(table.columns[column], ()))
        labels = _listed(table, column, order or names)
    texts = to_dataset(table, text, None, pair)
    examples = tuple(example._replace(label=labels[example.row]) for example in texts.examples)
    data = replace(texts, examples=examples, class_order=order, task=MultiLabelModel.task)
    one_each = all(example.label is None or len(example.label) == 1 for example in examples)
    return as_single_labels(data) if one_each and len(order) != 1 else data


def find_label_columns(table: Table, columns: Columns) -> tuple[int, tuple[int, ...]]:
    """The column of texts, and the one of labels or those of 0 and 1."""
    titles: list[str | None] = [*indicator_titles(table, columns)] or [columns.label]
    places = [replace(columns, label=title).find(table, need_label=True) for title in titles]
    labels = dict.fromkeys(column for _, column in places if column is not None)
    return places[0][0], tuple(labels)


def indicator_titles(table: Table, columns: Columns) -> list[str]:
    """The names in `--label-column a,b,c`, unless one column has all that as its title."""
    given = columns.label or ""
    if "," not in given or fold(given) in map(fold, table.columns):
        return []
    return [title for title in split_names(given) if title]


def _indicated(table: Table, row: int, columns: Sequence[int]) -> Labels | None:
    """The titles of the columns that hold a 1. If any has no value, the labels are unknown."""
    labels = []
    for column in columns:
        value = label_key(cell_text(table.rows[row][column]))
        if not value or is_missing(value):
            return None
        if value not in INDICATORS:
            raise InputError(
                f"Row {row} of {table.name} holds {listing([value])} in {table.columns[column]!r}. "
                "When --label-column names several columns, each must hold 0 or 1."
            )
        if INDICATORS[value]:
            labels.append(table.columns[column])
    return tuple(labels)


def _listed(table: Table, column: int, names: Sequence[str]) -> list[Labels | None]:
    """Each row's labels. Those that are indices take the `names`."""
    rows = [_items(cells[column]) for cells in table.rows]
    if are_indicators([items for items in rows if items is not None]):
        rows = [None if items is None else _places_of_ones(items) for items in rows]
    name_of = {str(index): name for index, name in enumerate(names)}
    name_of |= {label_key(name): name for name in names}

    def named(items: list[str]) -> Labels:
        return tuple(dict.fromkeys(name_of.get(label_key(item), item) for item in items))

    return [None if items is None else named(items) for items in rows]


def _items(cell: Cell) -> list[str] | None:
    """The labels in a cell. An empty list means no labels, and an empty cell unknown ones."""
    items = list_items(cell)
    if items is not None:
        return [item.strip() for item in items if item.strip()]
    label = cell_text(cell).strip()
    return [label] if label else None


def are_indicators(rows: Sequence[list[str]]) -> bool:
    """Whether the lists hold a 0 or 1 for each label, as `[0, 1, 1]` does, and no indices."""
    lengths = {len(items) for items in rows}
    values = {item for items in rows for item in items}
    return len(lengths) == 1 and set(map(label_key, values)) <= {"0", "1", "false", "true"}


def _places_of_ones(items: Sequence[str]) -> list[str]:
    return [str(index) for index, item in enumerate(items) if INDICATORS[label_key(item)]]
