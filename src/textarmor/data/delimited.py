"""CSV and TSV, whatever their separator."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.grid import Line, find_header, to_table
from textarmor.data.table import Table

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(name: str, content: str, columns: Columns, usual: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    if stated := _SEPARATOR_LINE.match(content):
        content, separator = content[stated.end() :], stated[1]
    else:
        separator = max(usual + _SEPARATORS, key=lambda s: _fit(content, s, columns))
    return to_table(name, _parse(name, content, separator), columns, separator)


def _fit(content: str, separator: str, columns: Columns) -> tuple[int, float]:
    """How well a separator explains the top of the file: known titles first, then even lines."""
    reader = csv.reader(io.StringIO(content[:1_000_000], newline=""), delimiter=separator)
    lines = [line for cells in islice(reader, 200) if (line := Line(0, cells)).filled]
    if not lines:
        return 0, 0
    start = find_header(lines, columns)
    width, count = Counter(len(line.cells) for line in lines[start:]).most_common(1)[0]
    titles = 0 if start is None else columns.count_titles(lines[start].texts)
    return titles, count / len(lines[start:]) if width > 1 else 0


def _parse(name: str, content: str, separator: str) -> list[Line]:
    raw = [
        Line(n, text.split(separator)) for n, text in enumerate(re.split("\r\n?|\n", content), 1)
    ]
    raw = [line for line in raw if line.filled] if separator == "\t" else []
    # Many TSV files use no quoting, so a text that opens a quotation would swallow the next lines.
    unquoted = len({len(line.cells) for line in raw if line.filled > 1}) == 1
    padded = f'{separator} "' in content and separator + '"' not in content
    reader = csv.reader(
        io.StringIO(content, newline=""), delimiter=separator, strict=True, skipinitialspace=padded
    )
    lines, number = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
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
