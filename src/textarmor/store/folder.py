"""An output folder belongs to one job, and to one run of it at a time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from textarmor.core.errors import InputError
from textarmor.store.files import digest, publishing, write_text
from textarmor.store.journal import Journal

Location = str | os.PathLike[str]

RESULT_FILES = ("result.json", "rows.jsonl", "report.html")
_STATE = ".textarmor"


@dataclass(frozen=True)
class Output:
    """A claimed folder, or nowhere."""

    path: Path | None

    def publishing(self, stale: Sequence[str], seal: str) -> AbstractContextManager[Path]:
        assert self.path
        return publishing(self.path, self.path / _STATE / "staging", stale, seal)

    def journal(self, name: str) -> Journal:
        return Journal(self.path and self.path / _STATE / "work" / f"{name}.jsonl")


def occupied(path: Location | None, what: str = "other results") -> InputError:
    return InputError(f"{path} holds {what}. Choose another --out, or replace it with --overwrite.")


@contextmanager
def claim(
    out: Location | None, job: Any, overwrite: bool, files: tuple[str, ...] = RESULT_FILES
) -> Iterator[Output]:
    """Lock the folder for a job, given as all that identifies it, which will write `files` there.

    A folder that holds the same job is resumed. One that holds another is refused, unless the user
    asked to `overwrite` it; its files then stay until the new ones replace them.
    """
    if out is None:
        yield Output(None)
        return
    path, key = Path(out).expanduser(), digest(job)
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
            journals = list(work.glob("*.jsonl"))
            if not overwrite and (journals or any((path / name).exists() for name in files)):
                raise occupied(path)
            for journal in journals:
                journal.unlink()
            write_text(key_file, key)
        yield Output(path)
