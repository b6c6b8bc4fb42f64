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
    """Labels that are numbers, each with the class that it was taken for by its place alone."""
    notes: tuple[str, ...] = Field(default=(), repr=False)
    """What the user should know about how it was read."""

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
    """A run's resolved settings, each under its keyword. Its settings class says which."""

    model_config = ConfigDict(extra="allow")

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Result(Record):
    """`result.json` is this record without its `rows`, which are `rows.jsonl`."""

    format: Literal[1] = FORMAT
    """The version of the saved files' layout."""
    command: str
    """The command that made it."""
    versions: dict[str, str] = Field(default_factory=lambda: dict(_versions()), repr=False)
    """Of Python, this package and the libraries that computed it."""
    notes: list[str] = []
    """What a reader must know to trust the figures."""
    rows: Sequence[Record] = Field(exclude=True, repr=False)
    """The evidence."""
    folder: Path | None = Field(default=None, exclude=True)
    """Where it is saved, if it is."""

    @property
    def broke(self) -> bool:
        """Whether errors kept the run from doing its job, although it has a result."""
        return False

    @property
    def passed(self) -> bool:
        """Whether every gate that was asked for holds."""
        return True

    def _repr_html_(self) -> str | None:
        """A notebook shows the report."""
        return framed(self)
