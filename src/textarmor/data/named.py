"""Public data sets, fetched from Hugging Face as `NAME:SPLIT`."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

lazy import huggingface_hub

from textarmor.core.errors import InputError, cause
from textarmor.data.arrow import read_parquet
from textarmor.data.file import DataFile
from textarmor.data.table import Table
from textarmor.runtime.hub import keep_private, offline


class _Source(NamedTuple):
    repository: str
    folder: str
    splits: tuple[str, ...]
    classes: tuple[str, ...]
    label_column: str = "label"


_SENTIMENT = ("negative", "positive")
_SOURCES = {
    "imdb": _Source("stanfordnlp/imdb", "plain_text", ("train", "test"), _SENTIMENT),
    "sst2": _Source("stanfordnlp/sst2", "data", ("train", "validation"), _SENTIMENT),
    "ag_news": _Source(
        "fancyzhx/ag_news", "data", ("train", "test"), ("World", "Sports", "Business", "Sci/Tech")
    ),
    "conll2003": _Source(
        "lhoestq/conll2003",
        "data",
        ("train", "validation", "test"),
        ("O", *(f"{place}-{kind}" for kind in ("PER", "ORG", "LOC", "MISC") for place in "BI")),
        "ner_tags",
    ),
}


def is_named(spec: str) -> bool:
    """Whether `spec` names one of the public data sets, with or without a split."""
    return spec.lower().partition(":")[0] in _SOURCES


def read_named(spec: str) -> Table:
    """The table of a public data set's split, such as `imdb:test`."""
    name, _, split = spec.lower().partition(":")
    source = _SOURCES[name]
    if split not in source.splits:
        choices = " or ".join(f"{name}:{known}" for known in source.splits)
        raise InputError(f"{spec!r} is not a labelled split. Use {choices}.")
    keep_private()
    file = f"{source.folder}/{split}-00000-of-00001.parquet"
    try:
        path = huggingface_hub.hf_hub_download(
            source.repository, file, repo_type="dataset", local_files_only=offline()
        )
    except Exception as error:  # the hub's client raises many types, for HTTP and for its cache
        raise InputError(
            f"Cannot download {spec} ({cause(error)}). Check the network, or give a file."
        ) from error
    table = read_parquet(DataFile(Path(path)))
    return replace(table, name=spec, class_names={source.label_column: source.classes})
