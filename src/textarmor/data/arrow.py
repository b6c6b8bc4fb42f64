"""Parquet files, with the class names that Hugging Face stores in their metadata."""

import json

lazy import pyarrow
lazy from pyarrow import parquet

from textarmor.data.file import DataFile
from textarmor.data.limits import check_bytes, check_shape
from textarmor.data.table import ClassNames, Table

_MEASURED_ROWS = 256


def read_parquet(file: DataFile) -> Table:
    """The file's table. It is measured in small batches first, as it may unpack to any size."""
    stored = parquet.ParquetFile(file.path)
    check_shape(file.name, stored.metadata.num_rows, stored.metadata.num_columns)
    size = 0
    for batch in stored.iter_batches(_MEASURED_ROWS):
        size += _unpacked_size(batch)
        check_bytes(file.name, size)
    table = stored.read()
    return Table.of_columns(file.name, table.to_pydict(), _class_names(table.schema))


def _unpacked_size(batch: pyarrow.RecordBatch) -> int:
    """Its bytes with every repeated text written out, which Arrow may store only once."""
    size = 0
    for column in batch.columns:
        if pyarrow.types.is_dictionary(column.type):
            size += column.dictionary_decode().nbytes
        else:
            size += column.nbytes
    return size


def _class_names(schema: pyarrow.Schema) -> ClassNames:
    metadata = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    names = {}
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        if not isinstance(feature, dict):
            continue
        item = feature.get("feature", feature)  # a list of labels names the classes of its items
        if "names" in item:
            names[column] = item["names"]
    return names
