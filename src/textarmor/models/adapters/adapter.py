"""What an adapter is: a module that recognises one kind of source, and opens it as a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from textarmor.core.dataset import Dataset
from textarmor.models.options import ModelOptions, ModelSource
from textarmor.tasks.model import Model


@dataclass(frozen=True)
class Request:
    """A model to open."""

    source: ModelSource
    """What the user gave. A `module:attribute` has been imported already."""
    name: str
    """What results call a Python object that has no name of its own."""
    options: ModelOptions
    known: Sequence[str] = ()
    """The data's classes, for a model that names none."""
    data: Dataset | None = None
    """The rows that it will be asked about, for a model that does not tell its task."""


class Adapter(Protocol):
    """The two functions of an adapter's module. Importing the module loads no heavy library."""

    def recognises(self, request: Request) -> bool:
        """Whether the source is of this adapter's kind."""

    def open_model(self, request: Request) -> Model:
        """The source as a model, with its own labels if it has any."""
