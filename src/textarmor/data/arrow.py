"""Parquet files and saved data sets, with the class names that Hugging Face stores for them."""

import json
from collections.abc import Mapping
from pathlib import Path

lazy import pyarrow
lazy from pyarrow import ipc, parquet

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
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    class_names = _class_names(metadata.get("info", {}).get("features", {}))
    return Table.of_columns(file.name, table.to_pydict(), class_names)


def read_saved_dataset(name: str, folder: Path) -> Table:
    """The table in a folder from `Dataset.save_to_disk`, whose state lists its shards in order."""
    state = json.loads((folder / "state.json").read_bytes())
    info = json.loads((folder / "dataset_info.json").read_bytes())
    shards = [folder / Path(shard["filename"]).name for shard in state["_data_files"]]
    check_bytes(name, sum(shard.stat().st_size for shard in shards))
    batches = []
    rows = 0
    size = 0
    for shard in shards:
        with shard.open("rb") as stream:
            for batch in ipc.open_stream(stream):
                rows += batch.num_rows
                size += _unpacked_size(batch)
                check_shape(name, rows, batch.num_columns)
                check_bytes(name, size)
                batches.append(batch)
    columns = pyarrow.Table.from_batches(batches).to_pydict() if batches else {}
    return Table.of_columns(name, columns, _class_names(info.get("features") or {}))


def _unpacked_size(batch: pyarrow.RecordBatch) -> int:
    """The batch's size in bytes, counting every copy of a text that Arrow stores only once."""
    size = 0
    for column in batch.columns:
        if pyarrow.types.is_dictionary(column.type):
            size += column.dictionary_decode().nbytes
        else:
            size += column.nbytes
    return size


def _class_names(features: Mapping[str, object]) -> ClassNames:
    names = {}
    for column, feature in features.items():
        if not isinstance(feature, dict):
            continue
        item = feature.get("feature", feature)  # a list of labels names the classes of its items
        if "names" in item:
            names[column] = item["names"]
    return names
