"""Files that are whole or absent, never half-written."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path to write, which takes the place of `path` once it is on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        _flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_bytes(text.encode())


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def json_line(record: Any) -> bytes:
    """ASCII, so that invisible characters show and none of them can pass for a line break."""
    return json.dumps(record, allow_nan=False).encode() + b"\n"


def move_into(folder: Path, files: Sequence[Path]) -> None:
    """Move finished files, in order, once all of them are on the disk."""
    for file in (own for top in files for own in (top, *top.rglob("*")) if own.is_file()):
        _flush(file)
    for file in files:
        file.replace(folder / file.name)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
