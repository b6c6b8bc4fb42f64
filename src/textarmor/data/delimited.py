"""CSV and TSV, whatever their separator."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.grid import to_table
from textarmor.data.header import Line, likely_header
from textarmor.data.limits import check_cells, check_separators
from textarmor.data.table import Table, cell_text

_SEPARATORS = ",\t;|"
_SEPARATOR_LINE = re.compile(r'\s*"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_QUOTED_QUOTES = re.compile(r'"[^"]*(?:""[^"]*)+"')
_QUOTE_ALL = 'Put the whole text in double quotes, and write each quote inside it twice ("").'
_TOP_CHARACTERS = 1_000_000
_TOP_LINES = 200


def read_delimited(name: str, content: str, columns: Columns, usual: str) -> Table:
    """The table in `content`. Where several separators fit it equally, the `usual` one is taken."""
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))
    stated = _SEPARATOR_LINE.match(content)  # Excel's first line, such as "sep=;"
    if stated:
        content = content[stated.end() :]
        separator = stated[1]
    else:
        candidates = dict.fromkeys(usual + _SEPARATORS)
        separator = max(candidates, key=lambda each: _fit(_top(content, each), columns))
    check_separators(name, content, separator)
    padded = _is_padded(_top(content, separator), columns)
    lines, quoted = _parse(name, content, separator, padded)
    table = to_table(name, lines, columns, separator)
    if not quoted:
        table = table.inferring("the meaning of its double quotes", _QUOTE_ALL)
    if stated:
        # A copy keeps that line: these two cells are written with the separator between them.
        above = [["sep=", ""], *table.layout.above[1:]]
        table = replace(table, layout=table.layout._replace(above=above))
    return table


def _is_padded(top: list[Line], columns: Columns) -> bool:
    """Whether a space follows each separator in the header, as in "text, label"."""
    later_cells = top[likely_header(top, columns) or 0].cells[1:]
    return bool(later_cells) and all(cell_text(cell).startswith(" ") for cell in later_cells)


def _top(content: str, separator: str) -> list[Line]:
    """The first lines, read leniently."""
    reader = csv.reader(io.StringIO(content[:_TOP_CHARACTERS], newline=""), delimiter=separator)
    lines = [Line(0, cells) for cells in islice(reader, _TOP_LINES) if any(map(str.strip, cells))]
    return lines or [Line(0, [""])]


def _fit(top: list[Line], columns: Columns) -> tuple[int, int, float]:
    """A sort key for how well a separator splits the top of the file. Higher is better.

    First comes the number of known titles in the header, up to two. Between headers with two, the
    earlier line wins, so that no row can pass for a header. Last comes the share of lines that have
    the commonest number of cells.
    """
    start = likely_header(top, columns) or 0
    titles = min(columns.count_titles(top[start].texts), 2)
    earliness = -start if titles == 2 else 0
    width, count = Counter(len(line.cells) for line in top[start:]).most_common(1)[0]
    evenness = count / len(top[start:]) if width > 1 else 0
    return titles, earliness, evenness


def _parse(name: str, content: str, separator: str, padded: bool) -> tuple[list[Line], bool]:
    """The lines that hold anything, and whether double quotes were read as quoting."""
    split = _split_at_tabs(content) if separator == "\t" and '"' in content else []
    # Many TSV files use no quoting, so a text that opens a quotation would swallow the next lines.
    splits_evenly = len({len(line.cells) for line in split if line.filled > 1}) == 1
    try:
        lines = _read_quoted(name, content, separator, padded)
    except _StrayQuote:
        if not splits_evenly or _quotes_its_quotes(split):
            raise
        return split, False
    if splits_evenly and _swallows_rows(split, lines):
        return split, False
    return lines, True


def _swallows_rows(split: list[Line], quoted: list[Line]) -> bool:
    """Whether honouring quotes joins lines, and every line that is lost had several cells."""
    lost_lines = len(split) - len(quoted)
    lost_rows = sum(line.filled > 1 for line in split) - sum(line.filled > 1 for line in quoted)
    return lost_lines > 0 and lost_rows == lost_lines


class _StrayQuote(InputError):
    """A double quote that CSV's rules do not allow."""


def _read_quoted(name: str, content: str, separator: str, padded: bool) -> list[Line]:
    # StringIO would take four bytes for each character.
    stream = io.TextIOWrapper(io.BytesIO(content.encode(errors="replace")), "utf-8", newline="")
    reader = csv.reader(stream, delimiter=separator, strict=True, skipinitialspace=padded)
    lines = []
    number = 1
    cell_count = 0
    try:
        for cells in reader:
            cell_count += len(cells)
            check_cells(name, cell_count)
            if any(map(str.strip, cells)):
                lines.append(Line(number, cells))
            number = reader.line_num + 1
    except csv.Error:
        raise _StrayQuote(
            f"Line {number} of {name} has a stray or unclosed double quote. {_QUOTE_ALL}"
        ) from None
    return lines


def _split_at_tabs(content: str) -> list[Line]:
    physical = enumerate(re.split("\r\n?|\n", content), 1)
    return [Line(number, text.split("\t")) for number, text in physical if text.strip()]


def _quotes_its_quotes(lines: list[Line]) -> bool:
    """Whether most cells that open with a quote double their inner quotes, as CSV requires."""
    cells = (cell_text(cell) for line in lines for cell in line.cells)
    opened = [cell for cell in cells if cell.startswith('"')]
    return sum(bool(_QUOTED_QUOTES.fullmatch(cell)) for cell in opened) >= len(opened) / 2
