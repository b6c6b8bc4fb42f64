"""From any form of DATA to a table."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import charset_normalizer

from textarmor.core.errors import InputError, cause
from textarmor.core.results import Result
from textarmor.data import named
from textarmor.data.columns import Columns
from textarmor.data.conll import looks_like_conll, read_conll
from textarmor.data.delimited import read_delimited
from textarmor.data.limits import check_bytes, check_lines, check_shape
from textarmor.data.records import read_json, table_of_items
from textarmor.data.table import Table

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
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
    return _decoded(path, encoding)[0]


def _decoded(path: Path, encoding: str | None) -> tuple[str, str]:
    """The text, and the encoding that writes it as it was."""
    check_bytes(path.name, path.stat().st_size)
    check_lines(path)
    data = path.read_bytes()
    if encoding:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    # Texts under attack are full of odd characters, so the order decides and not their likelihood.
    fitting = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
    )
    if not fitting:
        raise InputError(f"{path.name} is not UTF-8, UTF-16 or cp1252. Name its --encoding.")
    best = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding))
    return str(best), "utf_8_sig" if best.bom and best.encoding == "utf_8" else best.encoding


def _read_file(path: Path, columns: Columns, encoding: str | None, sheet: str | None) -> Table:
    match path.suffix.lower():
        case ".csv":
            content, encoding = _decoded(path, encoding)
            return read_delimited(path.name, content, columns, ",", encoding)
        case ".conll" | ".conllu" | ".conll2003" | ".iob" | ".iob2" | ".bio":
            return read_conll(path.name, read_text(path, encoding))
        case ".tsv" | ".txt" | ".train" | ".testa" | ".testb":
            content, encoding = _decoded(path, encoding)
            if looks_like_conll(content):
                return read_conll(path.name, content)
            return read_delimited(path.name, content, columns, "\t", encoding)
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(path.name, read_text(path, encoding))
        case ".parquet":
            return _read_parquet(path)
        case ".xlsx":
            from textarmor.data.workbook import read_workbook

            return read_workbook(path, columns, sheet)
    raise InputError(
        f"{path.name} must end in .csv, .tsv, .txt, .jsonl, .json, .parquet, .xlsx or .conll."
    )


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
    if isinstance(source, Result):
        raise InputError(f"This {source.command} result holds no data. Give the data's file.")
    if hasattr(source, "features") and hasattr(source, "column_names"):  # Hugging Face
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

        return Table.of_columns(name, pyarrow.table(source).to_pydict())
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
