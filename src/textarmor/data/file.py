"""A data file, as the reader of each format is given it."""

from dataclasses import dataclass, field
from io import BufferedIOBase
from pathlib import Path

from textarmor.data.columns import Columns
from textarmor.data.limits import check_bytes, check_lines


@dataclass(frozen=True)
class DataFile:
    """A file, and what the user said about how to read it."""

    path: Path
    columns: Columns = field(default_factory=Columns)
    encoding: str | None = None
    sheet: str | None = None

    @property
    def name(self) -> str:
        return self.path.name

    def read_bytes(self) -> bytes:
        """The bytes of a text file. It is refused unread if they, or its lines, are too many."""
        size = self.path.stat().st_size
        check_bytes(self.name, size)
        with self._open() as stream:
            check_lines(self.name, stream, size)
        with self._open() as stream:
            return stream.read()

    def _open(self) -> BufferedIOBase:
        return self.path.open("rb")


def format_ending(path: Path) -> str:
    """The ending that names a file's format, such as ".csv"."""
    return path.suffix.lower()
