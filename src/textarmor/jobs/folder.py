"""An output folder belongs to one job, and to one run of it at a time."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from textarmor.core.errors import InputError
from textarmor.core.options import Location
from textarmor.jobs.files import digest, write_text
from textarmor.jobs.journal import Journal
from textarmor.jobs.layout import (
    AUDITED_VERSIONS,
    AUDITS,
    DEMO_DATA,
    GUARD_FIELDS,
    REMOVED,
    RESULT_FILES,
    STATE,
    WEIGHTS,
)
from textarmor.jobs.ownership import obstacles, our_files
from textarmor.jobs.publishing import clash, publishing, remove

_WORK = Path(STATE, "work")
# A folder with one of these files is replaced only by a command that writes that file too.
_PRODUCTS = {WEIGHTS: "a model", REMOVED: "a scan's cleaned data", DEMO_DATA[0]: "the demo"}


@dataclass(frozen=True)
class Output:
    """The folder that a run has claimed. Without a path, the run writes nothing."""

    path: Path | None
    _written: dict[str, str] = field(default_factory=dict)
    """The digest of each file that this run has published. `publishing` fills it."""

    def publishing(self, seal: str) -> AbstractContextManager[Path]:
        """An empty folder to write in. Its files replace all that earlier runs wrote.

        `seal` names the file that is moved last, and so marks the result as whole.
        """
        assert self.path
        return publishing(self.path, self._written, seal)

    def journal(self, name: str) -> Journal:
        """The journal of this name, which keeps finished work for a rerun."""
        if self.path is None:
            return Journal(None)
        return Journal(self.path / _WORK / f"{name}.jsonl")

    def discard_audits(self, subfolder: str) -> None:
        """Delete our files from the audits that `harden` left in the subfolder."""
        assert self.path
        for name in _audit_folders(subfolder):
            if obstacles(self.path, [f"{name}/{_WORK.as_posix()}"], {}):
                continue  # a link or a file of the user's is in the way, so it is not our audit
            files = [*our_files(self.path / name), *_state_files(self.path / name)]
            remove(self.path, [f"{name}/{file}" for file in files])


def occupied(path: Location | None, what: str = "other results") -> InputError:
    """The error for a folder that holds another job's work."""
    return InputError(f"{path} holds {what}. Choose another --out, or replace it with --overwrite.")


@contextmanager
def claim(
    out: Location | None,
    job: object,
    overwrite: bool,
    files: Sequence[str] = RESULT_FILES,
    inputs: Sequence[object] = (),
) -> Iterator[Output]:
    """Lock the folder for a job, given as all that identifies it, which will write `files` there.

    A folder that holds the same job is resumed, and one that holds another is refused. With
    `overwrite` either starts afresh, and its files stay until the new ones replace them. A folder
    is always refused if the job would replace a file that is not ours, or one of its own `inputs`.
    """
    if out is None:
        yield Output(None)
        return
    path = Path(out).expanduser()
    with _locked(path):
        ours = check_folder(path, files, inputs)
        key_file = path / _WORK / "key"
        key = digest(job)
        is_same_job = key_file.exists() and key_file.read_bytes() == key.encode()
        holds_other_job = not is_same_job and (ours or _holds_work(path, files))
        if holds_other_job and not overwrite:
            raise occupied(path)
        if overwrite or not is_same_job:
            for journal in _journals(path):
                journal.unlink()
            write_text(key_file, key)
        yield Output(path)


def _journals(folder: Path) -> list[Path]:
    return list((folder / _WORK).glob("*.jsonl"))


def _holds_work(folder: Path, files: Sequence[str]) -> bool:
    """Whether a run has left a journal, or has claimed one of the subfolders among `files`."""
    return bool(_journals(folder)) or any((folder / name / STATE).exists() for name in files)


def check_folder(path: Path, files: Sequence[str], inputs: Sequence[object] = ()) -> list[str]:
    """Refuse a folder where writing `files` would lose something. Return our files in it."""
    _refuse_links(path)
    ours = our_files(path)
    replaced = [path / name for name in (*ours, *files)]
    if {WEIGHTS, GUARD_FIELDS} & set(files):  # a new model deletes the audits of the old one
        replaced += [path / name / file for name in _audit_folders(AUDITS) for file in RESULT_FILES]
    refuse_inputs(replaced, inputs)
    audits = _audit_folders(AUDITS) if AUDITS in files else []  # those that the job will write
    if foreign := obstacles(path, [*files, *audits], ours):
        raise clash(path, foreign)
    _refuse_other_products(path, ours, files)
    for name in audits:
        check_folder(path / name, RESULT_FILES)
    return list(ours)


def _refuse_other_products(path: Path, ours: Collection[str], files: Sequence[str]) -> None:
    # A new model replaces the old one's guard.
    products = _PRODUCTS if WEIGHTS in files else _PRODUCTS | {GUARD_FIELDS: "a guard"}
    for name, product in products.items():
        if name in ours and name not in files:
            raise InputError(
                f"{path} holds {product}, which this command never replaces. Choose another --out."
            )


def refuse_inputs(outputs: Iterable[Path], inputs: Collection[object]) -> None:
    """Refuse to overwrite an input file or a file in an input folder, even through a link."""
    paths = [Path(given).expanduser() for given in inputs if isinstance(given, str | os.PathLike)]
    existing = [output for output in outputs if output.is_file()]
    for path in filter(Path.exists, paths):
        if any(path.samefile(output) or path.samefile(output.parent) for output in existing):
            raise InputError(f"{path} is the input, which is never changed. Choose another --out.")


def _audit_folders(subfolder: str) -> list[str]:
    return [f"{subfolder}/{version}" for version in AUDITED_VERSIONS]


def _state_files(folder: Path) -> list[str]:
    patterns = ("lock", "files.json", "work/key", "work/*.jsonl")
    files = (file for pattern in patterns for file in (folder / STATE).glob(pattern))
    return [file.relative_to(folder).as_posix() for file in files]


def _refuse_links(folder: Path) -> None:
    """Refuse a link among our state files, since writing through it would change another file."""
    for path in (folder / STATE, *(folder / STATE).glob("*"), *(folder / _WORK).glob("*")):
        if path.is_symlink():
            raise clash(folder, [path.relative_to(folder).as_posix()])


def _locked(path: Path) -> AbstractContextManager[object]:
    try:
        _refuse_links(path)
        (path / _WORK).mkdir(parents=True, exist_ok=True)
        return FileLock(path / STATE / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is writing to {path}. Wait, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use {path} as the output folder: {error.strerror}.") from error
