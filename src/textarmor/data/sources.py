"""From any form of DATA to a table."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from textarmor.core.errors import InputError, cause
from textarmor.core.records import Record
from textarmor.data import named
from textarmor.data.columns import Columns
from textarmor.data.conll import looks_like_conll, read_conll
from textarmor.data.decoding import Decoded, decode
from textarmor.data.delimited import read_delimited
from textarmor.data.fasttext import looks_like_fasttext, read_fasttext
from textarmor.data.limits import check_bytes, check_shape
from textarmor.data.records import read_json, table_of_items
from textarmor.data.table import Table

_CONLL = (".conll", ".conllu", ".conll2003", ".iob", ".iob2", ".bio")
_JSON = (".json", ".jsonl", ".ndjson")
_PLAIN = (".csv", ".tsv", ".txt", ".train", ".valid", ".dev", ".test", ".testa", ".testb")
_MEASURED_ROWS = 256


def read_table(
    source: Any, columns: Columns, encoding: str | None = None, sheet: str | None = None
) -> Table:
    if not isinstance(source, str | os.PathLike):
        return _from_object(source)
    path = Path(source).expanduser()
    if not path.exists() and (known := named.fetch(str(source))):
        table = _read_parquet(known.path)
        return Table(str(source), table.columns, table.rows, {known.column: known.classes})
    if not path.is_file():
        raise InputError(f"There is no data file {str(source)!r}.")
    try:
        return _read_file(path, columns, encoding, sheet)
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path.name} does not fit in memory. Split it.") from None
    except Exception as error:  # zip, XML and Arrow each have their own for a damaged file
        raise InputError(f"Cannot read {path.name} ({cause(error)}).") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    """The content of a text file."""
    return decode(path, encoding).content


def _read_file(path: Path, columns: Columns, encoding: str | None, sheet: str | None) -> Table:
    ending = path.suffix.lower()
    if ending == ".parquet":
        return _read_parquet(path)
    if ending == ".xlsx":
        from textarmor.data.workbook import read_workbook

        return read_workbook(path, columns, sheet)
    if ending not in _CONLL + _JSON + _PLAIN:
        raise InputError(
            f"{path.name} must end in .csv, .tsv, .txt, .jsonl, .json, .parquet, .xlsx or .conll."
        )
    decoded = decode(path, encoding)
    table = _parse(path, decoded, columns)
    if decoded.inferred:
        table = table.inferring("its encoding", "Name it with --encoding.")
        table = table.noting(
            f"The file was read as {decoded.encoding}. If its letters look wrong, name its "
            "--encoding."
        )
    return table


def _parse(path: Path, decoded: Decoded, columns: Columns) -> Table:
    ending = path.suffix.lower()
    content = decoded.content
    if ending in _JSON:
        return read_json(path.name, content)
    if ending in _CONLL:
        return read_conll(path.name, content, columns)
    if looks_like_fasttext(content, columns):
        return read_fasttext(path.name, content)
    if ending == ".csv":
        return read_delimited(path.name, content, columns, ",", decoded.encoding)
    if looks_like_conll(content):
        return read_conll(path.name, content, columns)
    return read_delimited(path.name, content, columns, "\t", decoded.encoding)


def _read_parquet(path: Path) -> Table:
    from pyarrow import parquet

    file, size = parquet.ParquetFile(path), 0
    check_shape(path.name, file.metadata.num_rows, file.metadata.num_columns)
    for batch in file.iter_batches(_MEASURED_ROWS):  # a repeated text is stored only once
        plain = (c.dictionary_decode() if hasattr(c, "dictionary") else c for c in batch.columns)
        check_bytes(path.name, size := size + sum(column.nbytes for column in plain))
    table = file.read()
    saved = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    features = saved.get("info", {}).get("features", {})
    kinds = {
        column: kind.get("feature", kind) for column, kind in features.items() if type(kind) is dict
    }
    names = {column: kind["names"] for column, kind in kinds.items() if "names" in kind}
    return Table.of_columns(path.name, table.to_pydict(), names)


def _from_object(source: Any) -> Table:
    name = "the data"
    if isinstance(source, Record):
        raise InputError("This result holds no data. Give the data's file.")
    if hasattr(source, "features") and hasattr(source, "column_names"):  # Hugging Face
        check_shape(name, len(source), len(source.column_names))
        kinds = {c: getattr(kind, "feature", kind) for c, kind in source.features.items()}
        names = {c: kind.names for c, kind in kinds.items() if hasattr(kind, "names")}
        return Table.of_columns(name, source.with_format(None)[:], names)
    if hasattr(source, "iloc"):  # pandas
        check_shape(name, *source.shape)
        cells = source.astype(object).where(source.notna(), None).to_numpy().tolist()
        if source.ndim == 1:
            return table_of_items(name, cells)
        return Table(name, [str(column) for column in source.columns], cells)
    if hasattr(source, "__arrow_c_stream__"):  # Polars, Arrow and their kin
        import pyarrow

        table = pyarrow.table(source)
        check_shape(name, *table.shape)
        return Table.of_columns(name, table.to_pydict())
    if isinstance(source, Mapping):
        if any(hasattr(value, "features") or isinstance(value, str) for value in source.values()):
            raise InputError(f"Give one split or a list of rows, not a mapping of {list(source)}.")
        return Table.of_columns(name, source)
    if not isinstance(source, Iterable):
        raise InputError(f"Cannot use a {type(source).__name__} as data.")
    items = list(source)
    if len(items) == 2 and all(_is_column(item, isinstance(source, tuple)) for item in items):
        return Table.of_columns(name, {"text": items[0], "label": items[1]})
    return table_of_items(name, items)


def _is_column(item: Any, in_tuple: bool) -> bool:
    """Tells `(texts, labels)` from two `(text, label)` rows."""
    if isinstance(item, str | Mapping) or not hasattr(item, "__len__"):
        return False
    return len(item) != 2 or (in_tuple and not isinstance(item, tuple))
