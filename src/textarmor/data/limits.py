"""Limits on the size of a data set. Each check comes before the memory is spent."""

from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from typing import IO

from textarmor.core.errors import InputError

MAX_BYTES = 2_000_000_000
"""The most bytes in a file, both as it is stored and as it unpacks."""
MAX_ROWS = 5_000_000
MAX_CELLS = 100_000_000
MAX_TEXT_CHARACTERS = 1_000_000
MAX_NESTING = 50

_CHUNK = 1 << 22


def check_bytes(name: str, size: int) -> None:
    """Refuse data of too many bytes."""
    if size > MAX_BYTES:
        raise InputError(f"{name} holds over {MAX_BYTES:,} bytes, which is the limit. Split it.")


def check_shape(name: str, rows: int, columns: int = 1) -> None:
    """Refuse a table of too many rows or cells."""
    if rows > MAX_ROWS:
        raise InputError(f"{name} has over {MAX_ROWS:,} rows, which is the limit. Split it.")
    check_cells(name, rows * columns)


def check_cells(name: str, cells: int) -> None:
    """Refuse a table of too many cells."""
    if cells > MAX_CELLS:
        raise InputError(
            f"{name} has over {MAX_CELLS:,} cells, which is the limit. Leave out some of its "
            "columns, or split it."
        )


def check_separators(name: str, content: str, separator: str, *, escapes: bool = False) -> None:
    """Refuse too many cells before parsing, by counting the separators outside double quotes.

    With `escapes`, as in JSON, a backslash takes away the meaning of the next character.
    """
    if content.count(separator) <= MAX_CELLS:
        return
    cells = 0
    open_quotes = 0  # 1 if the chunk starts inside quotes
    for chunk in _chunks(content):
        if escapes:
            chunk = chunk.replace("\\\\", "").replace('\\"', "")
        parts = chunk.split('"')  # the parts are outside and inside quotes in turn
        cells += "".join(parts[open_quotes::2]).count(separator)
        open_quotes = (open_quotes + len(parts) - 1) % 2
        check_cells(name, cells)


def check_words(name: str, content: str) -> None:
    """Refuse too many cells in a file that has white space between them."""
    if len(content) > 2 * MAX_CELLS:  # a cell and its separator take at least two characters
        check_cells(name, sum(len(chunk.split()) for chunk in _chunks(content)))


def _chunks(content: str) -> Iterator[str]:
    """Pieces of a text, none of which parts a backslash from the character after it."""
    start = 0
    while chunk := content[start : start + _CHUNK]:
        backslashes = len(chunk) - len(chunk.rstrip("\\"))
        end = start + len(chunk) + backslashes % 2
        yield content[start:end]
        start = end


def check_sheet(name: str, sheet: IO[bytes]) -> None:
    """Refuse too many rows or cells by counting a worksheet's tags, as parsing takes minutes."""
    rows = 0
    cells = 0
    while chunk := sheet.read(_CHUNK):
        rows += chunk.count(b"</row>")
        cells += chunk.count(b"<c ") + chunk.count(b"<c>") + chunk.count(b"<c/>")
        check_shape(name, rows - 1)  # one row may be the header
        check_cells(name, cells)


def check_text(name: str, stream: BufferedIOBase) -> None:
    """Refuse a text file that unpacks to too many bytes, lines or JSON records."""
    size = 0
    counts = dict.fromkeys((b"\n", b"\r", b'{"'), 0)
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        check_bytes(name, size)
        for mark in counts:
            if mark[:1] in chunk:  # a search is far quicker than a count that finds nothing
                counts[mark] += chunk.count(mark)
        if max(counts.values()) > MAX_ROWS + 1:  # one line may be the header
            raise InputError(
                f"{name} has over {MAX_ROWS:,} lines or records, which is the limit. Split it."
            )


def too_deep(name: str) -> InputError:
    """The error for a file with too many levels of lists and records."""
    return InputError(f"{name} is nested too deeply. The limit is {MAX_NESTING} levels.")


def check_nesting(name: str, values: Sequence[object]) -> None:
    """Refuse parsed JSON with too many levels of lists and records."""
    level = values
    for _ in range(MAX_NESTING + 1):
        containers = [value for value in level if isinstance(value, list | dict)]
        if not containers:
            return
        contents = (each.values() if isinstance(each, dict) else each for each in containers)
        level = [value for content in contents for value in content]
    raise too_deep(name)
