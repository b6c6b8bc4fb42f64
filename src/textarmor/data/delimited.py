"""CSV and TSV, whatever their separator."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.grid import Line, find_header, to_table
from textarmor.data.table import Table

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(
    name: str, content: str, columns: Columns, usual: str, encoding: str = "utf-8"
) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    if stated := _SEPARATOR_LINE.match(content):
        content, separator = content[stated.end() :], stated[1]
    else:
        separator = max(usual + _SEPARATORS, key=lambda s: _fit(_top(content, s, columns), columns))
    later = _top(content, separator, columns)[0].cells[1:]
    padded = bool(later) and all(cell.startswith(" ") for cell in later)  # as in "text, label"
    table = to_table(name, _parse(name, content, separator, padded), columns, separator)
    above = [["sep=", ""], *table.layout.above[1:]] if stated else table.layout.above
    return replace(table, layout=table.layout._replace(above=above, encoding=encoding))


def _top(content: str, separator: str, columns: Columns) -> list[Line]:
    """The first lines from the header on, read leniently."""
    reader = csv.reader(io.StringIO(content[:1_000_000], newline=""), delimiter=separator)
    lines = [line for cells in islice(reader, 200) if (line := Line(0, cells)).filled]
    return lines[find_header(lines, columns) :] if lines else [Line(0, [""])]


def _fit(top: list[Line], columns: Columns) -> tuple[int, float]:
    """How well a separator explains the top of the file: known titles first, then even lines."""
    width, count = Counter(len(line.cells) for line in top).most_common(1)[0]
    return columns.count_titles(top[0].texts), count / len(top) if width > 1 else 0


def _parse(name: str, content: str, separator: str, padded: bool) -> list[Line]:
    physical = re.split("\r\n?|\n", content) if separator == "\t" else []
    raw = [line for n, text in enumerate(physical, 1) if (line := Line(n, text.split("\t"))).filled]
    # Many TSV files use no quoting, so a text that opens a quotation would swallow the next lines.
    unquoted = len({len(line.cells) for line in raw if line.filled > 1}) == 1
    # StringIO would take four bytes for each character.
    stream = io.TextIOWrapper(io.BytesIO(content.encode(errors="replace")), "utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=padded)
    lines, number = [], 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                lines.append(Line(number, cells))
            number = reader.line_num + 1
    except csv.Error:
        if unquoted:
            return raw
        raise InputError(
            f"Line {number} of {name} has a stray or unclosed double quote. Put the whole text in "
            'double quotes, and write each quote inside it twice ("").'
        ) from None
    whole = sum(line.filled > 1 for line in raw) - sum(line.filled > 1 for line in lines)
    return raw if unquoted and whole == len(raw) - len(lines) > 0 else lines
