"""JSON and JSON Lines."""

import json
import re
from typing import Any

from textarmor.core.errors import InputError
from textarmor.data.limits import check_nesting, check_separators, check_shape, too_deep
from textarmor.data.table import Table

_GAP = re.compile(r"[\s,\ufeff]*")


def parse_json(name: str, content: str) -> list[Any]:
    """Every JSON value in the file. Both endings are used for both forms, so neither is trusted."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            raise json.JSONDecodeError("an object has the same key twice", content, position)
        return record

    decoder = json.JSONDecoder(object_pairs_hook=unique, strict=False)
    values, position = [], 0
    while (gap := _GAP.match(content, position)) and (position := gap.end()) < len(content):
        try:
            value, position = decoder.raw_decode(content, position)
        except json.JSONDecodeError as error:
            raise InputError(f"Line {error.lineno} of {name} is not JSON: {error.msg}.") from None
        except RecursionError:
            raise too_deep(name) from None
        except ValueError:
            raise InputError(f"{name} holds a number with thousands of digits.") from None
        values.append(value)
    check_nesting(name, values)
    return values


def read_json(name: str, content: str) -> Table:
    check_separators(name, content, ",", escapes=True)
    values = parse_json(name, content)
    if len(values) == 1 and isinstance(document := values[0], dict):
        if isinstance(document.get("columns"), list) and "data" in document:  # pandas' "split"
            titles, rows = list(map(str, document["columns"])), document["data"]
            if type(rows) is not list or any(
                type(r) is not list or len(r) != len(titles) for r in rows
            ):
                raise InputError(
                    f"Each row in the “data” of {name} must list a value for each column."
                )
            return Table(name, titles, rows)
        nested = [v for v in document.values() if v and isinstance(v, list) and type(v[0]) is dict]
        if len(nested) > 1:
            raise InputError(f"{name} holds several lists of rows. Save the one to use on its own.")
        if nested:
            values = nested[0]
        elif all(isinstance(column, list) for column in document.values()):
            tokens = [None] if "text" in document else document.get("tokens", [None])
            if all(isinstance(token, str) and " " not in token for token in tokens):
                return table_of_items(name, values)  # one tagged sentence
            return Table.of_columns(name, document)
        elif all(isinstance(inner, dict) for inner in document.values()):  # pandas' other forms
            values = list(document.values())
            if not all(key.isdigit() for key in document):
                keys = dict.fromkeys(key for column in values for key in column)
                values = [{c: cells.get(key) for c, cells in document.items()} for key in keys]
    elif len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    return table_of_items(name, values)


def table_of_items(name: str, items: list[Any]) -> Table:
    """Rows that are records, `(text, label)` pairs or bare texts."""

    def record(row: int, item: Any) -> Any:
        if hasattr(item, "keys"):
            return item
        if isinstance(item, list | tuple) and len(item) == 2:
            return {"text": item[0], "label": item[1]}
        if item is None or isinstance(item, str):
            return {"text": item}
        raise InputError(f"Row {row} of {name} is not a record, a text or a (text, label) pair.")

    check_shape(name, len(items))
    return Table.of_records(name, [record(row, item) for row, item in enumerate(items)])
