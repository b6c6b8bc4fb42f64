"""Rows of cells under named columns: what every form of data is read into."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from textarmor.core.dataset import Inference
from textarmor.core.errors import InputError
from textarmor.data.limits import check_shape


class Layout(NamedTuple):
    """How a file holds its table, so that a copy can be opened in the same way."""

    above: Sequence[Sequence[Any]] = ()
    """The lines above the header."""
    separator: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Sequence[Sequence[Any]]
    class_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a column of class indices, the names that the source gives them."""
    layout: Layout = field(default_factory=Layout)
    notes: tuple[str, ...] = ()
    inferences: tuple[Inference, ...] = ()

    def noting(self, note: str) -> Table:
        """The table with one more note for the user."""
        return replace(self, notes=(*self.notes, note))

    def inferring(self, what: str, remedy: str) -> Table:
        """The table, with a record that `what` was told from all its rows together."""
        return replace(self, inferences=(*self.inferences, Inference(what, remedy)))

    @classmethod
    def of_records(cls, name: str, records: Sequence[Mapping[Any, Any]]) -> Table:
        """Keys that differ only in case are one column, unless a record holds both."""
        keys = list(dict.fromkeys(key for record in records for key in record))
        column = {key: fold(str(key)) for key in keys}
        if len(set(column.values())) < len(keys) and any(
            len({column[key] for key in record}) < len(record) for record in records
        ):
            column = {key: str(key) for key in keys}
        titles = {column[key]: str(key) for key in reversed(keys)}
        order = list(dict.fromkeys(column.values()))
        check_shape(name, len(records), len(order))
        folded = ({column[key]: value for key, value in record.items()} for record in records)
        return cls(name, [titles[c] for c in order], [[r.get(c) for c in order] for r in folded])

    @classmethod
    def of_columns(
        cls,
        name: str,
        columns: Mapping[Any, Iterable[Any]],
        class_names: Mapping[str, Sequence[str]] | None = None,
    ) -> Table:
        values = [list(column) for column in columns.values()]
        if len(lengths := {len(column) for column in values}) > 1:
            raise InputError(f"The columns of {name} differ in length: {sorted(lengths)}.")
        check_shape(name, max(lengths, default=0), len(values))
        rows = list(zip(*values, strict=True))
        return cls(name, [str(title) for title in columns], rows, class_names or {})


def fold(name: str) -> str:
    """A column's or class's name without the differences that people do not mean."""
    return " ".join(name.replace("_", " ").replace("-", " ").strip("\ufeff").casefold().split())


def cell_text(value: Any) -> str:
    """A cell as text: empty if it is missing, and whole numbers without a decimal point."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
