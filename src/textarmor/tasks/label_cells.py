"""Writing a row's label into a copy of its table, in the form that the table has."""

import json
from collections.abc import Sequence

import numpy as np

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.copying import LabelCells, Rows
from textarmor.data.labels import class_index, is_missing, label_key
from textarmor.data.table import Cell, Table, cell_text
from textarmor.data.writing import plain_cell
from textarmor.tasks.cells import list_items
from textarmor.tasks.labelling import Label, is_exclusive, names_in
from textarmor.tasks.multilabel.tables import (
    INDICATORS,
    are_indicators,
    find_label_columns,
    holds_label_sets,
    indicator_titles,
)

_OPPOSITES = {"0": "1", "false": "true", "no": "yes"}


def label_cells(
    table: Table, columns: Columns, data: Dataset, classes: Sequence[str]
) -> LabelCells[Label]:
    """How the table holds the labels of `data`, which are its examples."""
    _, places = find_label_columns(table, columns)
    if indicator_titles(table, columns):
        return IndicatorColumns(table, places, classes)
    if holds_label_sets(table, columns) or not is_exclusive(data.examples[0].label):
        return ListColumn(table, places[0], data, classes)
    return ClassColumn(places[0], data)


class ClassColumn:
    """One class in each cell, spelt and typed as in the first row of that class."""

    def __init__(self, column: int, data: Dataset) -> None:
        self.columns = [column]
        self._data = data
        self._cells: dict[Label, Cell] = {}

    def prepare(self, rows: Rows) -> None:
        for example in self._data.examples:
            cells = rows[example.row]
            if self._data.class_order:  # the names behind the indices would not reach the file
                cells[self.columns[0]] = example.label
            self._cells.setdefault(example.label, cells[self.columns[0]])

    def write(self, cells: list[Cell], label: Label) -> None:
        cells[self.columns[0]] = self._cells.get(label, label)


class IndicatorColumns:
    """A column for each label, of 0 and 1, false and true, or no and yes."""

    def __init__(self, table: Table, columns: Sequence[int], classes: Sequence[str]) -> None:
        self.columns = columns
        self._name = table.name
        self._column_of = {
            classes[class_index(table.columns[column], classes, "--label-column")]: column
            for column in columns
        }

    def prepare(self, rows: Rows) -> None:
        """Every format keeps such cells as they are."""

    def write(self, cells: list[Cell], label: Label) -> None:
        names = names_in(label)
        if unknown := [name for name in names if name not in self._column_of]:
            raise InputError(
                f"{self._name} has no column for {listing(unknown)}. Add it to --label-column, "
                "or leave it out of --labels."
            )
        for name, column in self._column_of.items():
            cells[column] = _indicator(cells[column], name in names)


def _indicator(cell: Cell, is_on: bool) -> Cell:
    """A cell of the same type and spelling that says whether a label is on."""
    key = label_key(cell_text(cell))
    if INDICATORS[key] == is_on:
        return cell
    if isinstance(cell, int | float):
        return type(cell)(is_on)
    word = (_OPPOSITES | {on: off for off, on in _OPPOSITES.items()})[key]
    if cell_text(cell).isupper():
        return word.upper()
    return word.title() if cell_text(cell).istitle() else word


class ListColumn:
    """A list in each cell: of names, of indices, or of a 0 or 1 for each label."""

    def __init__(self, table: Table, column: int, data: Dataset, classes: Sequence[str]) -> None:
        self.columns = [column]
        self._data = data
        self._classes = classes
        self._has_hidden_names = table.columns[column] in table.class_names
        cells = [row[column] for row in table.rows]
        lists = [items for items in map(list_items, cells) if items is not None]
        self._width = len(lists[0]) if are_indicators(lists) else 0
        """The length of each list of 0 and 1, or 0 if the lists hold names or indices."""
        self._is_printed = not any(isinstance(plain_cell(cell), list) for cell in cells)
        self._is_json = any(cell_text(cell).startswith('["') for cell in cells)
        self._items = {} if self._has_hidden_names else self._spellings(cells)

    def _spellings(self, cells: Sequence[Cell]) -> dict[str, Cell]:
        """The item that stands for each label. Where those in use are indices, so are the rest."""
        if self._width:
            return {}
        used = dict.fromkeys(item for cell in cells for item in _typed_items(cell))
        spellings: dict[str, Cell] = {}
        for item in used:
            if not is_missing(cell_text(item)):
                name = self._classes[class_index(cell_text(item), self._classes, "The data")]
                spellings.setdefault(name, item)
        if all(isinstance(item, int) for item in spellings.values()):
            return {name: index for index, name in enumerate(self._classes)} | spellings
        return spellings

    def prepare(self, rows: Rows) -> None:
        """Rewrite the lists that a file would not keep: of hidden names, or of true and false."""
        for example in self._data.examples:
            cells = rows[example.row]
            if self._has_hidden_names or (self._width and not self._is_printed):
                self.write(cells, example.label)

    def write(self, cells: list[Cell], label: Label) -> None:
        names = names_in(label)
        items = [self._items.get(name, name) for name in names]
        if self._width and not self._has_hidden_names:
            places = [self._place(name) for name in names]
            items = [int(place in places) for place in range(self._width)]
        if not self._is_printed:
            cells[self.columns[0]] = items
        elif self._is_json:
            cells[self.columns[0]] = json.dumps(items, ensure_ascii=False)
        else:
            cells[self.columns[0]] = str(items)

    def _place(self, name: str) -> int:
        """A label's place in a list of 0 and 1. Without names, a label is called by its place."""
        if len(self._classes) < self._width:
            return int(name)
        place = self._classes.index(name)
        if place >= self._width:
            raise InputError(
                f"--labels has {len(self._classes)} names, but each list of 0 and 1 has "
                f"{self._width} places."
            )
        return place


def _typed_items(cell: Cell) -> list[Cell]:
    """The items of a list. In a printed one, those without quotes are indices."""
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [plain_cell(item) for item in cell if cell_text(item).strip()]
    items = list_items(cell)
    if items is None:
        return [cell] if cell_text(cell).strip() else []
    if {"'", '"'} & set(cell_text(cell)):
        return [item for item in items if item.strip()]
    return [int(float(item)) for item in items]
