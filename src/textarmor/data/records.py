"""JSON and JSON Lines, in the shapes that people and pandas write."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import cast

from textarmor.core.errors import InputError
from textarmor.data.chats import chat_key, flatten_chat
from textarmor.data.columns import Columns
from textarmor.data.label_studio import looks_like_label_studio, read_label_studio
from textarmor.data.limits import check_nesting, check_separators, check_shape, too_deep
from textarmor.data.table import Cell, JsonObject, Table

_UNNAMED = Columns()
_GAP = re.compile(r"[\s,\ufeff]*")


def parse_json(name: str, content: str) -> list[Cell]:
    """Every JSON value in the file. Its ending is ignored, as .json and .jsonl get mixed up."""

    def unique(pairs: list[tuple[str, Cell]]) -> JsonObject:
        record = dict(pairs)
        if len(record) < len(pairs):
            raise json.JSONDecodeError("an object has the same key twice", content, position)
        return record

    decoder = json.JSONDecoder(object_pairs_hook=unique, strict=False)
    values = []
    position = _skip_gap(content, 0)
    while position < len(content):
        try:
            value, end = decoder.raw_decode(content, position)
        except json.JSONDecodeError as error:
            raise InputError(f"Line {error.lineno} of {name} is not JSON: {error.msg}.") from None
        except RecursionError:
            raise too_deep(name) from None
        except ValueError:
            raise InputError(f"{name} holds a number with thousands of digits.") from None
        values.append(value)
        position = _skip_gap(content, end)
    check_nesting(name, values)
    return values


def _skip_gap(content: str, position: int) -> int:
    gap = _GAP.match(content, position)
    return gap.end() if gap else position


def read_json(name: str, content: str, columns: Columns = _UNNAMED) -> Table:
    """The table in a file of JSON or JSON Lines."""
    check_separators(name, content, ",", escapes=True)
    match parse_json(name, content):
        case [dict() as document] if not _is_nested_row(document):
            return _table_of_document(name, document, columns)
        case [list() as items]:
            return _table_of_rows(name, items, columns)
        case values:
            return _table_of_rows(name, values, columns)


def _is_nested_row(document: JsonObject) -> bool:
    """Whether the object is one chat or Label Studio task, whose inner list looks like rows."""
    return chat_key(document) is not None or looks_like_label_studio([document])


def _table_of_rows(name: str, items: Sequence[Cell], columns: Columns) -> Table:
    """A table of records, chats or Label Studio tasks. Naming a text key reads them as records."""
    names = columns.text_names
    if any(isinstance(item, dict) and name in item for name in names for item in items):
        return table_of_items(name, items)
    if looks_like_label_studio(items):
        return read_label_studio(name, items, columns)
    return table_of_items(name, [_without_chat(name, row, item) for row, item in enumerate(items)])


def _without_chat(name: str, row: int, item: Cell) -> Cell:
    if not isinstance(item, dict):
        return item
    key = chat_key(item)
    return flatten_chat(f"Row {row} of {name}", item, key) if key else item


def _table_of_document(name: str, document: JsonObject, columns: Columns) -> Table:
    """A file that is one object: it wraps a list of rows, holds columns, or is a single row."""
    titles = document.get("columns")
    if isinstance(titles, list) and "data" in document:
        return _table_of_split(name, titles, document["data"])
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    row_lists = [items for items in lists.values() if items and isinstance(items[0], dict)]
    if len(row_lists) > 1:
        raise InputError(f"{name} holds several lists of rows. Save the one to use on its own.")
    if row_lists:
        return _table_of_rows(name, row_lists[0], columns)
    if len(lists) == len(document) and not _is_tagged_sentence(lists):
        return Table.of_columns(name, lists)
    objects = {key: value for key, value in document.items() if isinstance(value, dict)}
    if len(objects) == len(document):
        return table_of_items(name, _records_of_objects(objects))
    return table_of_items(name, [document])


def _table_of_split(name: str, titles: Sequence[Cell], rows: Cell) -> Table:
    """What pandas writes with `orient="split"`."""
    if not isinstance(rows, list) or not all(
        isinstance(row, list) and len(row) == len(titles) for row in rows
    ):
        raise InputError(f"Each row in the “data” of {name} must list a value for each column.")
    return Table(name, [str(title) for title in titles], rows)


def _is_tagged_sentence(lists: Mapping[str, Sequence[Cell]]) -> bool:
    if "text" in lists or "tokens" not in lists:
        return False
    return all(isinstance(token, str) and " " not in token for token in lists["tokens"])


def _records_of_objects(objects: Mapping[str, JsonObject]) -> list[JsonObject]:
    """What pandas writes with `orient="index"`, or with `orient="columns"`."""
    if all(key.isdigit() for key in objects):
        return list(objects.values())
    row_keys = dict.fromkeys(key for column in objects.values() for key in column)
    return [{title: column.get(key) for title, column in objects.items()} for key in row_keys]


def table_of_items(name: str, items: Sequence[Cell]) -> Table:
    """A table whose rows are given as records, `(text, label)` pairs or bare texts."""
    check_shape(name, len(items))
    return Table.of_records(name, [_record(name, row, item) for row, item in enumerate(items)])


def _record(name: str, row: int, item: Cell) -> JsonObject:
    if hasattr(item, "keys"):
        return cast(JsonObject, item)
    if isinstance(item, list | tuple) and len(item) == 2:
        return {"text": item[0], "label": item[1]}
    if item is None or isinstance(item, str):
        return {"text": item}
    raise InputError(f"Row {row} of {name} is not a record, a text or a (text, label) pair.")
