"""Reading any source of data as a table."""

import os
from pathlib import Path

from textarmor.core.errors import InputError, cause
from textarmor.data.columns import Columns
from textarmor.data.decoding import decode
from textarmor.data.file import DataFile
from textarmor.data.folders import read_folder
from textarmor.data.formats import read_file
from textarmor.data.named import is_named, read_named
from textarmor.data.objects import read_object
from textarmor.data.options import DataSource
from textarmor.data.table import Table


def read_table(
    source: DataSource, columns: Columns, encoding: str | None = None, sheet: str | None = None
) -> Table:
    """The table of a file, a folder, a public data set or a Python object."""
    if not isinstance(source, str | os.PathLike):
        return read_object(source)
    path = Path(source).expanduser()
    if not path.exists() and is_named(str(source)):
        return read_named(str(source))
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"There is no data file {str(source)!r}.")
    try:
        if path.is_dir():
            return read_folder(path, encoding)
        return read_file(DataFile(path, columns, encoding, sheet))
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path.name} does not fit in memory. Split it.") from None
    except Exception as error:  # on a damaged file, gzip, zip, XML and Arrow raise their own types
        raise InputError(f"Cannot read {path.name} ({cause(error)}).") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    """The content of a text file."""
    return decode(path.name, DataFile(path).read_bytes(), encoding).content
