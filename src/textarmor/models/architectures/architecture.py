"""What the rest of the package asks of an architecture."""

from abc import ABC, abstractmethod
from pathlib import Path

from textarmor.jobs.layout import (
    GUARD_ARRAYS,
    GUARD_FIELDS,
    MANIFEST,
    PARTS,
    TRANSFORMER_FILES,
    WEIGHTS,
)
from textarmor.models.architectures.recipe import Recipe
lazy from textarmor.models.manifest import Manifest
lazy from textarmor.tasks.classification.model import Classifier
lazy from textarmor.tasks.multilabel.model import MultiLabelModel
lazy from textarmor.tasks.task import Task

LOOP_OPTIONS = frozenset({"epochs", "learning_rate", "batch_size", "max_tokens", "patience"})
"""The training options that the training loop reads."""


class Architecture:
    """A kind of model that `train` can make."""

    name: str
    is_network: bool = False
    """Whether its models have an `encoder`, which the training loop fits to any loss."""
    is_tfidf: bool = False
    """Whether scikit-learn fits it on TF-IDF features, without torch."""
    pretrained: str | None = None
    """The Hugging Face model that its training starts from."""
    options: frozenset[str] = frozenset()
    """The training options that it takes, besides those that every architecture does."""
    linear: bool = False
    """Whether a vote among many of its models is one matrix product, which is saved in one file."""
    certified: bool = False
    """Whether its models have a certificate, which hardening would void."""

    @property
    def recipe(self) -> Recipe | None:
        """How the training loop fits it by default. None if the loop does not."""
        return None

    def learns(self, task: Task) -> bool:
        """Whether it can be trained on that task's labels, and opened again as such a model."""
        return task.unit == "text" and not task.independent_labels

    def files(self, *, guarded: bool = False, parts: int = 0) -> list[str]:
        """The files of one of its models, or of a vote among so many `parts`."""
        return model_files(self.pretrained is not None, guarded, 0 if self.linear else parts)


class WordArchitecture(Architecture, ABC):
    """An architecture of our own, whose vocabulary is saved in the manifest."""

    @abstractmethod
    def open(self, folder: Path, manifest: Manifest, device: str) -> Classifier | MultiLabelModel:
        """The model that was saved in the folder."""


def model_files(transformer: bool, guarded: bool = False, parts: int = 0) -> list[str]:
    """The files of one model. A vote among `parts` members has a subfolder for each member."""
    names = [WEIGHTS, MANIFEST]
    if parts:
        member = model_files(transformer)
        return names + [f"{PARTS}/{part}/{name}" for part in range(parts) for name in member]
    if transformer:
        names += TRANSFORMER_FILES
    if guarded:
        names += [GUARD_FIELDS, GUARD_ARRAYS]
    return names
