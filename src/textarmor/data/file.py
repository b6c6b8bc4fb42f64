"""A data file, as the reader of each format is given it."""

import gzip
from dataclasses import dataclass, field
from io import BufferedIOBase
from pathlib import Path

from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.limits import check_bytes, check_text

GZIP = ".gz"
_COMPRESSED_FORMATS = (".parquet", ".xlsx")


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
        """The bytes of a text file. One with too many bytes or lines is refused before loading."""
        check_bytes(self.name, self.path.stat().st_size)
        with self._open() as stream:
            check_text(self.name, stream)
        with self._open() as stream:
            return stream.read()

    def _open(self) -> BufferedIOBase:
        return gzip.open(self.path) if is_gzipped(self.path) else self.path.open("rb")


def is_gzipped(path: Path) -> bool:
    """Whether the file's name says that it is packed with gzip."""
    return path.suffix.lower() == GZIP


def format_ending(path: Path) -> str:
    """The ending that names a file's format, such as ".csv" for train.csv and train.csv.gz."""
    unpacked = Path(path.stem) if is_gzipped(path) else path
    return unpacked.suffix.lower()


def refuse_packed_binary(path: Path) -> None:
    """Refuse gzip around a format that has its own compression."""
    if is_gzipped(path) and format_ending(path) in _COMPRESSED_FORMATS:
        raise InputError(
            f"{path.name} cannot end in .gz, which is for text formats. Use {path.stem}, unpacked."
        )
