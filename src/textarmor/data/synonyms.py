"""A user's own table of synonyms."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from textarmor.core.errors import InputError
from textarmor.core.options import Location
from textarmor.data.records import parse_json
from textarmor.data.sources import read_text

_SEPARATOR = re.compile(r"[,;\t|:]")


def read_synonyms(source: Location | Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """A JSON object of lists, or lines that each hold a word and then its synonyms."""
    if isinstance(source, Mapping):
        pairs = list(source.items())
    elif not (path := Path(source).expanduser()).is_file():
        raise InputError(f"There is no synonym file {str(source)!r}.")
    elif path.suffix.lower() == ".json":
        objects = parse_json(path.name, read_text(path))
        pairs = [pair for found in objects if isinstance(found, dict) for pair in found.items()]
    else:
        lines = (_SEPARATOR.split(line) for line in read_text(path).splitlines())
        filled = ([cell for cell in cells if cell.strip(' "')] for cells in lines)
        pairs = [(cells[0], cells[1:]) for cells in filled if cells and cells[0][0] != "#"]
    table: dict[str, list[str]] = {}
    for word, others in pairs:
        listed = (
            others if isinstance(others, Iterable) and not isinstance(others, str) else [others]
        )
        if cleaned := [
            w for other in listed if isinstance(other, str) and (w := other.strip(' "'))
        ]:
            table.setdefault(word.strip(' "').lower(), []).extend(cleaned)
    if not table:
        raise InputError(
            'The synonym table is empty. Give JSON such as {"film": ["movie"]}, or lines such as '
            "film,movie,picture."
        )
    return table
