"""The table of file formats. A new format is a reader in a file of its own, and a line here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textarmor.core.errors import InputError
from textarmor.data.arrow import read_parquet
from textarmor.data.columns import Columns
from textarmor.data.conll import looks_like_conll, read_conll
from textarmor.data.decoding import decode
from textarmor.data.delimited import read_delimited
from textarmor.data.fasttext import looks_like_fasttext, read_fasttext
from textarmor.data.file import DataFile, format_ending, refuse_packed_binary
from textarmor.data.records import read_json
from textarmor.data.table import Table
from textarmor.data.workbook import read_workbook

type Reader = Callable[[DataFile], Table]

type Parser = Callable[[str, str, Columns], Table]
"""Makes a table from a text file's name and content, and the columns that the user named."""


def _read_text_file(parse: Parser, file: DataFile) -> Table:
    decoded = decode(file.name, file.read_bytes(), file.encoding)
    table = parse(file.name, decoded.content, file.columns)
    table = replace(table, layout=table.layout._replace(encoding=decoded.encoding))
    if not decoded.inferred:
        return table
    table = table.inferring("its encoding", "Name it with --encoding.")
    return table.noting(
        f"The file was read as {decoded.encoding}. If its letters look wrong, name its --encoding."
    )


def _parse_csv(name: str, content: str, columns: Columns) -> Table:
    if looks_like_fasttext(content, columns):
        return read_fasttext(name, content)
    return read_delimited(name, content, columns, ",")


def _parse_plain(name: str, content: str, columns: Columns) -> Table:
    """Several formats share endings such as .txt, so the content decides."""
    if looks_like_fasttext(content, columns):
        return read_fasttext(name, content)
    if looks_like_conll(content):
        return read_conll(name, content, columns)
    return read_delimited(name, content, columns, "\t")


_PLAIN = (".tsv", ".txt", ".train", ".valid", ".dev", ".test", ".testa", ".testb")
_CONLL = (".conll", ".conllu", ".conll2003", ".iob", ".iob2", ".bio")

READERS: dict[tuple[str, ...], Reader] = {
    (".csv",): partial(_read_text_file, _parse_csv),
    _PLAIN: partial(_read_text_file, _parse_plain),
    (".jsonl", ".ndjson"): partial(_read_text_file, read_json),
    (".json",): partial(_read_text_file, read_json),
    (".parquet",): read_parquet,
    (".xlsx",): read_workbook,
    _CONLL: partial(_read_text_file, read_conll),
}
"""Each format's endings, the usual one first, and its reader."""


def read_file(file: DataFile) -> Table:
    """The file's table, in the format that its ending names."""
    refuse_packed_binary(file.path)
    for endings, read in READERS.items():
        if format_ending(file.path) in endings:
            return read(file)
    usual = ", ".join(endings[0] for endings in READERS)
    raise InputError(f"{file.name} must end in .txt or in one of {usual}. Text may add .gz.")
