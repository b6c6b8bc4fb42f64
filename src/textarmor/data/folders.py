"""Data in a folder: what Hugging Face's `save_to_disk` writes, or a folder for each class."""

import json
from pathlib import Path

from textarmor.core.errors import InputError, listing
from textarmor.data.arrow import read_saved_dataset
from textarmor.data.decoding import decode
from textarmor.data.file import is_gzipped
from textarmor.data.formats import READERS
from textarmor.data.limits import check_bytes, check_shape
from textarmor.data.table import Table

_SPLITS = {"train", "training", "test", "testing", "dev", "val", "valid", "validation"}
_UNLABELLED = "unsup"  # as in the IMDB reviews
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_TABLE_ENDINGS = {ending for endings in READERS for ending in endings} - {".txt"} | {".arrow"}


def read_folder(folder: Path, encoding: str | None) -> Table:
    """The table that the folder holds."""
    if (folder / "dataset_dict.json").is_file():
        splits = json.loads((folder / "dataset_dict.json").read_bytes())["splits"]
        raise _holds_splits(folder, splits)
    name = folder.resolve().name
    if (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file():
        return read_saved_dataset(name, folder)
    return _read_class_folders(name, folder, encoding)


def _holds_splits(folder: Path, splits: list[str]) -> InputError:
    return InputError(
        f"{folder} holds the splits {listing(splits)}. Give one, such as {folder / splits[0]}."
    )


def _read_class_folders(name: str, folder: Path, encoding: str | None) -> Table:
    """A row for each file, in the order of their paths. Its folder's name is its label."""
    files = [file for subfolder in _class_folders(folder) for file in _text_files(subfolder)]
    check_shape(name, len(files))
    check_bytes(name, sum(file.stat().st_size for file in files))
    rows = []
    inferred = set()
    for file in files:
        place = file.relative_to(folder).as_posix()
        decoded = decode(place, file.read_bytes(), encoding)
        if decoded.inferred:
            inferred.add(decoded.encoding)
        label = None if file.parent.name == _UNLABELLED else file.parent.name
        rows.append((decoded.content.rstrip("\r\n"), label, place))
    table = Table(name, ["text", "label", "file"], rows)
    if inferred:
        table = table.noting(
            f"Some files were read as {listing(sorted(inferred))}. If their letters look wrong, "
            "name their --encoding."
        )
    if loose := [entry.name for entry in _entries(folder) if not entry.is_dir()]:
        table = table.noting(f"Files outside the classes' folders were not read: {listing(loose)}.")
    return table


def _class_folders(folder: Path) -> list[Path]:
    subfolders = [entry for entry in _entries(folder) if entry.is_dir()]
    if not subfolders:
        raise InputError(
            f"{folder} is a folder, but holds neither a folder for each class nor a data set from "
            "save_to_disk. Give a data file."
        )
    splits = [subfolder.name for subfolder in subfolders if subfolder.name.lower() in _SPLITS]
    if len(splits) > 1 or len(splits) == len(subfolders):
        raise _holds_splits(folder, splits)
    return subfolders


def _text_files(class_folder: Path) -> list[Path]:
    files = _entries(class_folder)
    for file in files:
        if not file.is_file() or is_gzipped(file) or file.suffix.lower() in _TABLE_ENDINGS:
            raise InputError(
                f"{file} is not a file of one text, which is all that a class's folder may hold. "
                "If it holds the data, give it in place of the outer folder."
            )
    return files


def _entries(folder: Path) -> list[Path]:
    """What the user put in a folder, without the files that a system hides there."""
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith(".") and entry.name.lower() not in _SYSTEM_FILES
    )
