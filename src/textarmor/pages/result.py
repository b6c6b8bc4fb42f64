"""What every command's result has in common."""

import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Literal

from pydantic import ConfigDict, Field

from textarmor.core.caching import per_run
from textarmor.core.dataset import Dataset, Skipped
from textarmor.core.records import Record
from textarmor.pages.page import framed

FORMAT: Final = 1


class DataInfo(Record):
    """What a result says of its data."""

    name: str
    """The file's name, or "the data" for an object."""
    rows: int
    """How many rows were used."""
    skipped: tuple[Skipped, ...] = Field(repr=False)
    """The rows that could not be used, each with the reason."""
    guessed: dict[str, str] = Field(default={}, repr=False)
    """Each numeric label that was assumed to be a class's index, with that class."""
    notes: tuple[str, ...] = Field(default=(), repr=False)
    """What the user should know about how the data was read."""

    @classmethod
    def of(cls, data: Dataset) -> DataInfo:
        """The description of these examples."""
        return cls(
            name=data.name,
            rows=len(data.examples),
            skipped=data.skipped,
            guessed=dict(data.guessed),
            notes=data.notes,
        )


@per_run
def _versions() -> dict[str, str]:
    packages = ("textarmor", "torch", "transformers", "scikit-learn", "numpy")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


class SavedSettings(Record):
    """A run's resolved settings, each under its keyword. The keywords differ by command."""

    model_config = ConfigDict(extra="allow")

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Result(Record):
    """A command's result. Its `rows` are saved in `rows.jsonl`, and the rest in `result.json`."""

    format: Literal[1] = FORMAT
    """The version of the saved files' layout."""
    command: str
    """The command that made it."""
    versions: dict[str, str] = Field(default_factory=lambda: dict(_versions()), repr=False)
    """The versions of Python, this package and the libraries that computed the result."""
    notes: list[str] = []
    """What a reader must know to trust the figures."""
    rows: Sequence[Record] = Field(exclude=True, repr=False)
    """The evidence behind the figures, row by row."""
    folder: Path | None = Field(default=None, exclude=True)
    """The folder in which the result is saved, or None if it was not saved."""

    @property
    def broke(self) -> bool:
        """Whether errors kept the run from doing its job, although it has a result."""
        return False

    @property
    def passed(self) -> bool:
        """Whether every gate passed. A gate is a check that was asked for, such as `fail_under`."""
        return True

    def _repr_html_(self) -> str | None:
        """A notebook shows the report."""
        return framed(self)
