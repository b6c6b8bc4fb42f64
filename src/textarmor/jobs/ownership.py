"""Which files of a folder we wrote. No other is ever deleted or replaced.

The folder's list of our files may come from anyone. So a file counts only if it lies inside the
folder, is reached through no link, and still has the listed content.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from textarmor.jobs import layout
from textarmor.jobs.files import file_digest, write_text

_LIST = Path(layout.STATE, "files.json")
_ENTRIES = TypeAdapter(list[tuple[str, str]])
_CLEANED_ENDINGS = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx")


def our_files(folder: Path) -> dict[str, str]:
    """The digest of each file that is as we wrote it, by its name relative to the folder."""
    entries = _parsed(folder / _LIST, _ENTRIES)
    if entries is None:
        names = [*_result_files(folder), *_model_files(folder)]
        return {name: file_digest(folder / name) for name in names if _is_inside(folder, name)}
    return {
        name: digest
        for name, digest in entries
        if _is_inside(folder, name) and file_digest(folder / name) == digest
    }


def record(folder: Path, *versions: Mapping[str, str]) -> None:
    """List these files as ours. While files change places, a name has two versions."""
    entries = sorted({entry for files in versions for entry in files.items()})
    write_text(folder / _LIST, json.dumps(entries))


def obstacles(folder: Path, names: Iterable[str], ours: Mapping[str, str]) -> list[str]:
    """What is not ours, and stands where these files go. A name without an ending is a folder."""
    found = set()
    for name in names:
        path = Path(name)
        if path.suffix and name not in ours and os.path.lexists(folder / path):
            found.add(name)
        folders = path.parents[:-1] if path.suffix else (path, *path.parents[:-1])
        found |= {part.as_posix() for part in folders if _is_no_folder(folder / part)}
    return sorted(found)


def _is_no_folder(path: Path) -> bool:
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _is_inside(folder: Path, name: str) -> bool:
    """Whether it is a regular file in the folder, with no link or `..` on the way."""
    root = folder.resolve()
    path = root / name
    return path.is_file() and path.is_relative_to(root) and path.resolve() == path


def _parsed[Content](path: Path, kind: TypeAdapter[Content]) -> Content | None:
    try:
        return kind.validate_json(path.read_bytes()) if path.is_file() else None
    except OSError, ValidationError:
        return None


# A folder has no list if version 0.3 wrote it, or if it was copied without its hidden files.
# Its result and its model then say which files came with them.


class _Data(BaseModel):
    name: str = ""


class _Result(BaseModel):
    format: int
    command: str
    data: _Data = _Data()


class _Model(BaseModel):
    format: int
    architecture: str
    vocabulary: list[str] | None = None
    guarded: bool = False
    partitions: int | None = None


def _result_files(folder: Path) -> list[str]:
    result = _parsed(folder / layout.FIGURES, TypeAdapter(_Result))
    if result is None:
        return []
    ending = Path(result.data.name).suffix.lower().replace(".txt", ".tsv")
    cleaned = f"cleaned{ending if ending in _CLEANED_ENDINGS else '.csv'}"
    more = {"scan": (cleaned, layout.REMOVED), "study": (layout.CELLS,), "demo": layout.DEMO_DATA}
    return [*layout.RESULT_FILES, *more.get(result.command, ())]


def _model_files(folder: Path) -> list[str]:
    model = _parsed(folder / layout.MANIFEST, TypeAdapter(_Model))
    if model is None:
        return []
    names = [layout.MANIFEST, layout.WEIGHTS]
    if model.guarded:
        names += [layout.GUARD_FIELDS, layout.GUARD_ARRAYS]
    if model.vocabulary is not None:
        return names
    if not model.partitions:
        return [*names, *layout.TRANSFORMER_FILES]
    for part in (folder / layout.PARTS).glob("*"):
        if part.name.isdecimal() and part.resolve() == folder.resolve() / layout.PARTS / part.name:
            names += [f"{layout.PARTS}/{part.name}/{name}" for name in _model_files(part)]
    return names
