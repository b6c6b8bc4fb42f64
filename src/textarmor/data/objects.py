"""Data that is given as a Python object: a data frame, a Hugging Face data set or plain lists.

Each library's objects are recognised by their attributes, so that no library is imported for it.
"""

from collections.abc import Iterable, Mapping, Sized
from typing import Any

lazy import pyarrow

from textarmor.core.errors import InputError
from textarmor.core.records import Record
from textarmor.data.limits import check_shape
from textarmor.data.records import table_of_items
from textarmor.data.table import Table

_NAME = "the data"


def read_object(source: object) -> Table:
    """The table that the object holds."""
    if isinstance(source, Record):
        raise InputError("This result holds no data. Give the data's file.")
    if hasattr(source, "features") and hasattr(source, "column_names"):
        return _read_hugging_face(source)
    if hasattr(source, "iloc"):
        return _read_pandas(source)
    if hasattr(source, "__arrow_c_stream__"):  # Polars, Arrow and their kin
        table = pyarrow.table(source)
        check_shape(_NAME, *table.shape)
        return Table.of_columns(_NAME, table.to_pydict())
    if isinstance(source, Mapping):
        if any(hasattr(value, "features") or isinstance(value, str) for value in source.values()):
            raise InputError(f"Give one split or a list of rows, not a mapping of {list(source)}.")
        return Table.of_columns(_NAME, source)
    if not isinstance(source, Iterable):
        raise InputError(f"Cannot use a {type(source).__name__} as data.")
    items = list(source)
    if len(items) == 2 and all(_is_column(item, isinstance(source, tuple)) for item in items):
        return Table.of_columns(_NAME, {"text": items[0], "label": items[1]})
    return table_of_items(_NAME, items)


def _read_hugging_face(dataset: Any) -> Table:
    check_shape(_NAME, len(dataset), len(dataset.column_names))
    class_names = {}
    for column, feature in dataset.features.items():
        item = getattr(feature, "feature", feature)  # a list of labels names its items' classes
        if hasattr(item, "names"):
            class_names[column] = item.names
    return Table.of_columns(_NAME, dataset.with_format(None)[:], class_names)


def _read_pandas(frame: Any) -> Table:
    check_shape(_NAME, *frame.shape)
    cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    if frame.ndim == 1:
        return table_of_items(_NAME, cells)
    return Table(_NAME, [str(column) for column in frame.columns], cells)


def _is_column(item: object, in_tuple: bool) -> bool:
    """Whether an item of a two-item source is a column, as in `(texts, labels)`, and not a row.

    An item of length 2 could be either. It is a column if it is a non-tuple inside a tuple.
    """
    if isinstance(item, str | Mapping) or not isinstance(item, Sized):
        return False
    return len(item) != 2 or (in_tuple and not isinstance(item, tuple))
