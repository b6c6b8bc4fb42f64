"""A user's own table of synonyms."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from textarmor.core.errors import InputError
from textarmor.core.options import Location
from textarmor.data.file import format_ending
from textarmor.data.records import parse_json
from textarmor.data.sources import read_text

type Entry = tuple[str, object]
"""A word, and whatever was given as its synonyms."""

_SEPARATOR = re.compile(r"[,;\t|:]")
_PADDING = ' "'


def read_synonyms(source: Location | Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """The synonyms of each word, which is in lower case.

    A file holds a JSON object of lists, or lines that each hold a word and then its synonyms.
    """
    entries = source.items() if isinstance(source, Mapping) else _read_entries(source)
    table: dict[str, list[str]] = {}
    for word, given in entries:
        if synonyms := _words_in(given):
            table.setdefault(word.strip(_PADDING).lower(), []).extend(synonyms)
    if not table:
        raise InputError(
            'The synonym table is empty. Give JSON such as {"film": ["movie"]}, or lines such as '
            "film,movie,picture."
        )
    return table


def _read_entries(file: Location) -> Iterator[Entry]:
    path = Path(file).expanduser()
    if not path.is_file():
        raise InputError(f"There is no synonym file {str(file)!r}.")
    content = read_text(path)
    if format_ending(path) == ".json":
        for value in parse_json(path.name, content):
            if isinstance(value, dict):
                yield from value.items()
        return
    for line in content.splitlines():
        cells = [cell for cell in _SEPARATOR.split(line) if cell.strip(_PADDING)]
        if cells and not cells[0].startswith("#"):
            yield cells[0], cells[1:]


def _words_in(given: object) -> list[str]:
    """One word or several as a list, less anything that is not a word."""
    items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    words = (item.strip(_PADDING) for item in items if isinstance(item, str))
    return [word for word in words if word]
