"""`textarmor.json`, which says what a folder's trained model is."""

from abc import ABC, abstractmethod
from pathlib import Path

from pydantic import Field

from textarmor.core.records import Record
from textarmor.jobs.layout import MANIFEST
from textarmor.tasks.classification.model import Classifier

FORMAT = 1


class Manifest(Record):
    """All that is needed to open a trained model, besides its weights."""

    format: int = FORMAT
    architecture: str
    labels: list[str] = Field(min_length=2)
    task: str = Classifier.task
    """The name of the model's task. For a transformer, its own config overrides this."""
    fields: int = Field(default=1, ge=1)
    """The number of texts in each input. It is 2 for pairs."""
    max_tokens: int | None = Field(default=None, ge=1)
    vocabulary: list[str] | None = None
    """None for a transformer, whose tokenizer has files of its own."""
    guarded: bool = False
    mask: str | None = None
    """What stands for a hidden word, in a model that votes on masked texts."""
    partitions: int | None = None
    """The number of members, in a model that is a vote among them."""

    def save(self, folder: Path) -> None:
        """Write it into the model's folder."""
        (folder / MANIFEST).write_bytes(self.model_dump_json().encode())


class Saveable(ABC):
    """A trained model that writes its own weights."""

    @abstractmethod
    def save(self, architecture: str, folder: Path) -> Manifest:
        """Write the weights into the folder, and return the manifest that describes them."""
