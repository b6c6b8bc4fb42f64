"""A result as a few lines and tables, which the command line prints."""

from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import NamedTuple


class TerminalTable(NamedTuple):
    """Rows of cells under their titles."""

    titles: Sequence[str]
    rows: Iterable[Sequence[object]]


class Command(str):
    """A line to copy, which every view must show exactly as it is."""


type Summary = Iterable[str | TerminalTable]


@singledispatch
def summary_of(result: object) -> Summary:
    """A result's lines. Each command's report registers its own."""
    raise NotImplementedError(type(result).__name__)
