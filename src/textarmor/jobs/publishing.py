"""Replacing an earlier run's files with a new run's, once all the new ones are written."""

import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textarmor.core.errors import InputError, listing
from textarmor.jobs.files import file_digest, flush, uninterrupted
from textarmor.jobs.layout import FIGURES, STATE, WEIGHTS
from textarmor.jobs.ownership import obstacles, our_files, record


@contextmanager
def publishing(folder: Path, kept: dict[str, str], seal: str) -> Iterator[Path]:
    """Yield an empty folder to write in. Its files then replace those of earlier runs.

    Args:
        folder: The output folder.
        kept: The digest of each file that this run has already published, by its name. These
            files stay, and the new ones are added to the mapping.
        seal: The name of the file that is moved last, and so marks the result as whole.
    """
    staging = folder / STATE / "staging"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
        new = _flushed(staging)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    old = our_files(folder)
    if foreign := obstacles(folder, new, old):
        raise InputError(f"{clash(folder, foreign)} The new files are in {staging}.")
    with uninterrupted():
        record(folder, old, new)
        remove(folder, old.keys() - kept.keys())
        seal_last = sorted(new, key=lambda name: name == seal)
        _move(staging, folder, seal_last)
        kept |= new
        record(folder, kept)
    shutil.rmtree(staging, ignore_errors=True)


def _move(source: Path, destination: Path, names: Iterable[str]) -> None:
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(destination / name)


def clash(folder: Path, names: Collection[str]) -> InputError:
    """The error for files that are in the way, and are not ours to replace."""
    return InputError(
        f"{folder} holds {listing(names)}, which textarmor did not write, or which changed since. "
        "Such a file is never replaced. Move it away, or choose another --out."
    )


def remove(folder: Path, names: Iterable[str]) -> None:
    """Delete files, and the subfolders that this leaves empty.

    The result and the weights go first, so that what is left never looks whole.
    """
    for name in sorted(names, key=lambda name: (name != FIGURES, name != WEIGHTS)):
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):
                (folder / parent).rmdir()


def _flushed(staging: Path) -> dict[str, str]:
    """Put the files on the disk, and return their digests."""
    # Each file gets the permissions that the umask allows, since safetensors ignores the umask.
    mode = staging.stat().st_mode & 0o666
    files = [path for path in staging.rglob("*") if path.is_file()]
    for file in files:
        if file.stat().st_mode & 0o666 != mode:
            file.chmod(mode)
        flush(file)
    return {file.relative_to(staging).as_posix(): file_digest(file) for file in files}
