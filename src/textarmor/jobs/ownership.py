"""Which files of a folder are "ours", meaning that we wrote them. No other is deleted or replaced.

Each folder has a list of our files, but anyone may have edited that list. So a listed file is ours
only if it lies inside the folder, is reached through no link, and still has the listed content.
"""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from textarmor.jobs import layout
from textarmor.jobs.files import file_digest, write_text
from textarmor.jobs.inventory import implied_files, read_json

_LIST = Path(layout.STATE, "files.json")
_ENTRIES = TypeAdapter(list[tuple[str, str]])


def our_files(folder: Path) -> dict[str, str]:
    """The digest of each file that is as we wrote it, by its name relative to the folder."""
    entries = read_json(folder / _LIST, _ENTRIES)
    if entries is None:
        names = implied_files(folder)
        return {name: file_digest(folder / name) for name in names if _is_inside(folder, name)}
    return {
        name: digest
        for name, digest in entries
        if _is_inside(folder, name) and file_digest(folder / name) == digest
    }


def record(folder: Path, *versions: Mapping[str, str]) -> None:
    """Write the list of our files, from one or more mappings of names to digests.

    While new files replace old ones both are listed, so that either is still ours after a crash.
    """
    entries = sorted({entry for files in versions for entry in files.items()})
    write_text(folder / _LIST, json.dumps(entries))


def obstacles(folder: Path, names: Iterable[str], ours: Mapping[str, str]) -> list[str]:
    """The user's files and links that are in the way of writing `names`.

    A name without a suffix is taken for a folder.
    """
    blocking = set()
    for name in names:
        path = Path(name)
        if path.suffix and name not in ours and os.path.lexists(folder / path):
            blocking.add(name)
        parents = path.parents[:-1]  # all but "."
        folders = parents if path.suffix else (path, *parents)
        blocking |= {part.as_posix() for part in folders if _blocks_folder(folder / part)}
    return sorted(blocking)


def _blocks_folder(path: Path) -> bool:
    """Whether a link or a file stands where a folder should."""
    return path.is_symlink() or (path.exists() and not path.is_dir())


def _is_inside(folder: Path, name: str) -> bool:
    """Whether `name` is a regular file in the folder, with no link or `..` on the way."""
    root = folder.resolve()
    path = root / name
    return path.is_file() and path.is_relative_to(root) and path.resolve() == path
