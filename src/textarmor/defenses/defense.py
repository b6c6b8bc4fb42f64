"""What `harden` asks of a kind of guard. `table.py` lists the kinds.

A guard wraps a model. It repairs each text, and then accepts the answer or sends it to review.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import NamedTuple

from textarmor.core.arrays import Floats
from textarmor.core.input import Text
from textarmor.defenses.correction.corrector import Corrector
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.table import DEFENSES
from textarmor.models.architectures.tfidf import Arrays
from textarmor.tasks.model import Model
from textarmor.training.problem import Problem


class TrainingRecord(NamedTuple):
    """What a model's training leaves for its guard."""

    problem: Problem
    class_weights: Floats
    options: DefenseOptions
    seed: int
    sanitiser: Sanitiser
    snapshots: Arrays
    """The weights of the extra models that vote in the guard, if the training made any."""
    corrector: Corrector | None = None
    """For a guard that `corrects`."""


class StoredGuard(NamedTuple):
    """A guard as plain data."""

    fields: Mapping[str, object]
    """What goes into `guard.json`."""
    arrays: Arrays
    """What goes into `guard.safetensors`."""


class Defense(ABC):
    """A kind of guard: how it is put around a trained model, stored and restored."""

    corrects = False
    """Whether it is built on a corrector. Such a guard needs nothing of the model's weights."""
    needs_snapshots = False
    """Whether a network's weights must be kept at earlier stages of its training."""

    @abstractmethod
    def guard(self, model: Model, training: TrainingRecord, clean_texts: Sequence[Text]) -> Model:
        """The model behind a guard that is calibrated on these texts."""

    @abstractmethod
    def store(self, guarded: Model) -> StoredGuard:
        """All of the guard but the model inside it."""

    @abstractmethod
    def restore(self, model: Model, stored: StoredGuard) -> Model:
        """The model behind the guard that was stored."""


def defense_of(kind: str) -> Defense | None:
    """The kind of guard with this name, if the table has one."""
    location = DEFENSES.get(kind)
    return resolve_name(location) if location else None
