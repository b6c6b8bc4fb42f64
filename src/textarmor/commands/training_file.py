"""The file of training rows that a command writes beside its results."""

import os
from collections.abc import Collection
from pathlib import Path

from textarmor.core.errors import InputError
from textarmor.core.options import Location
from textarmor.data.file import format_ending, refuse_packed_binary
from textarmor.data.writing import WRITERS
from textarmor.jobs.layout import GATED_FILES, STATE
from textarmor.jobs.options import OutputOptions


def training_file(
    given: Location | None, flag: str, inputs: Collection[str], settings: OutputOptions
) -> Path | None:
    """The file that the `flag` names, if any. One that cannot be written is refused at once.

    `inputs` names the settings that hold the command's inputs.
    """
    if given is None:
        return None
    path = Path(given).expanduser()
    if format_ending(path) not in WRITERS:
        raise InputError(f"{flag} needs a file that ends in one of {', '.join(WRITERS)}.")
    refuse_packed_binary(path)
    if obstacle := _input_at(path, inputs, settings) or _obstacle(path, settings):
        raise InputError(f"{obstacle} Choose another {flag}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give {flag} the name of a file.")
    if path.exists() and not settings.overwrite:
        raise InputError(f"{path} exists. Choose another {flag}, or replace it with --overwrite.")
    return path


def _input_at(path: Path, inputs: Collection[str], settings: OutputOptions) -> str | None:
    """Says so if the path is an input file, even through a link, or lies in an input folder."""
    values = [value for name, value in vars(settings).items() if name in inputs]
    sources = [Path(each).expanduser() for each in values if isinstance(each, str | os.PathLike)]
    places = [place for place in (path, *path.resolve().parents) if place.exists()]
    for source in filter(os.path.exists, sources):
        if any(map(source.samefile, places)):
            return f"{source} is an input, which is never changed."
    return None


def _obstacle(path: Path, settings: OutputOptions) -> str | None:
    """Says so if the results go to the path, or if its folder cannot be written."""
    if settings.out is not None:
        out = Path(settings.out).expanduser().resolve()
        taken = [out / name for name in (*GATED_FILES, STATE)]
        if any(map(path.resolve().is_relative_to, taken)) or out.is_relative_to(path.resolve()):
            return f"The command writes its results to {path}."
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        return f"Cannot write {path} in {folder}."
    return None
