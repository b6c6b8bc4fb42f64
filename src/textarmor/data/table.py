"""Rows of cells under named columns: what every form of data is read into."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, time
from typing import NamedTuple

from textarmor.core.dataset import Inference
from textarmor.core.errors import InputError
from textarmor.data.limits import check_shape

type Cell = str | float | bytes | date | time | Sequence[Cell] | Mapping[str, Cell] | None
"""A value as its source typed it. JSON and Arrow can also hold lists and records in a cell."""

type JsonObject = Mapping[str, Cell]

type Row = Sequence[Cell]

type ClassNames = Mapping[str, Sequence[str]]
"""For each column of class indices, the names that the source gives them."""


class Layout(NamedTuple):
    """How a file holds its table, so that a copy can be opened in the same way."""

    above: Sequence[Row] = ()
    """The lines above the header."""
    separator: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Table:
    """The content of a source, before its text and label columns are known."""

    name: str
    columns: list[str]
    rows: Sequence[Row]
    class_names: ClassNames = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    notes: tuple[str, ...] = ()
    """What the user should know about how the source was read."""
    inferences: tuple[Inference, ...] = ()

    def noting(self, note: str) -> Table:
        """The table with one more note for the user."""
        return replace(self, notes=(*self.notes, note))

    def inferring(self, what: str, remedy: str) -> Table:
        """The table, with a record that `what` was inferred from all its rows together."""
        return replace(self, inferences=(*self.inferences, Inference(what, remedy)))

    @classmethod
    def of_records(cls, name: str, records: Sequence[Mapping[str, Cell]]) -> Table:
        """A table with a row for each record. A key that a record lacks gives an empty cell."""
        column_of = _columns_of_keys(records)
        titles: dict[str, str] = {}
        for key, column in column_of.items():
            titles.setdefault(column, str(key))
        check_shape(name, len(records), len(titles))
        rows = []
        for record in records:
            cells = {column_of[key]: value for key, value in record.items()}
            rows.append([cells.get(column) for column in titles])
        return cls(name, list(titles.values()), rows)

    @classmethod
    def of_columns(
        cls,
        name: str,
        columns: Mapping[str, Iterable[Cell]],
        class_names: ClassNames | None = None,
    ) -> Table:
        """A table of these columns, which must be equally long."""
        values = [list(column) for column in columns.values()]
        lengths = {len(column) for column in values}
        if len(lengths) > 1:
            raise InputError(f"The columns of {name} differ in length: {sorted(lengths)}.")
        check_shape(name, max(lengths, default=0), len(values))
        rows = list(zip(*values, strict=True))
        return cls(name, [str(title) for title in columns], rows, class_names or {})


def _columns_of_keys(records: Sequence[Mapping[str, Cell]]) -> dict[str, str]:
    """Each key's column. Keys that `fold` alike share one, unless some record holds two such."""
    keys = dict.fromkeys(key for record in records for key in record)
    folded = {key: fold(str(key)) for key in keys}
    if len(set(folded.values())) == len(keys):
        return folded
    if any(len({folded[key] for key in record}) < len(record) for record in records):
        return {key: str(key) for key in keys}
    return folded


def fold(name: str) -> str:
    """A name in lower case, with single spaces in place of underscores, dashes and white space."""
    return " ".join(name.replace("_", " ").replace("-", " ").strip("\ufeff").casefold().split())


def is_nan(value: object) -> bool:
    """Whether a cell holds NaN, which is how pandas marks a missing value."""
    return isinstance(value, float) and math.isnan(value)


def cell_text(value: object) -> str:
    """A cell as text: empty if it is missing, and whole numbers without a decimal point."""
    if isinstance(value, str):
        return value
    if value is None or is_nan(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)
