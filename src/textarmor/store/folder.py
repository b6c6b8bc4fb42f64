"""An output folder belongs to one job, and to one run of it at a time."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from textarmor.core.errors import InputError
from textarmor.store.files import write_text
from textarmor.store.journal import Journal

Location = str | os.PathLike[str]

RESULT_FILES = ("result.json", "rows.jsonl", "report.html")
_STATE = ".textarmor"


@dataclass(frozen=True)
class Output:
    """A claimed folder, or nowhere."""

    path: Path | None

    @property
    def work(self) -> Path | None:
        """Where the job keeps what it needs to resume."""
        return self.path and self.path / _STATE / "work"

    def journal(self, name: str) -> Journal:
        return Journal(self.work and self.work / f"{name}.jsonl")


def occupied(path: Location | None, what: str = "other results") -> InputError:
    return InputError(f"{path} holds {what}. Choose another --out, or replace it with --overwrite.")


@contextmanager
def claim(
    out: Location | None, key: str, overwrite: bool, files: tuple[str, ...] = RESULT_FILES
) -> Iterator[Output]:
    """Lock the folder for the job that `key` identifies, and which will write `files` there.

    A folder that holds the same job is resumed. One that holds another is refused, unless the user
    asked to `overwrite` it; its files then stay until the new ones replace them.
    """
    if out is None:
        yield Output(None)
        return
    path = Path(out).expanduser()
    work, key_file = path / _STATE / "work", path / _STATE / "work" / "key"
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / _STATE / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is writing to {path}. Wait, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use {path} as the output folder: {error.strerror}.") from error
    with lock:
        if overwrite or not key_file.exists() or key_file.read_text() != key:
            held = [*(path / name for name in files), *(f for f in work.iterdir() if f != key_file)]
            if not overwrite and any(file.exists() for file in held):
                raise occupied(path)
            shutil.rmtree(work)
            work.mkdir()
            write_text(key_file, key)
        yield Output(path)
