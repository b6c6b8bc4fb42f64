"""Refusing, before any work, what could not be trained and options that would be ignored."""

from pathlib import Path

from textarmor.core.errors import InputError, listing
from textarmor.models.architectures.architecture import Architecture
from textarmor.models.architectures.table import architecture_of, require_architecture
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.task import Task
from textarmor.training.options import TrainingOptions
lazy from textarmor.runtime import hub

_UNIVERSAL_OPTIONS = {"class_weights", "bootstrap", "masked", "partitions"}
_CERTIFIABLE_TASKS = {Classifier.task}


def check_training(name: str, training: TrainingOptions, task: Task) -> None:
    """Raise an `InputError` unless the named architecture can learn the task with these options."""
    require_architecture(name)
    architecture = architecture_of(name)
    if not architecture.learns(task):
        raise InputError(
            f"{name} cannot learn {task.data_noun}. Train a transformer, such as bert."
        )
    _check_certificate(training, task)
    if architecture.pretrained:
        hub.load_tokenizer(architecture.pretrained)
    if ignored := _ignored_options(architecture, training):
        raise InputError(f"{name} has no use for {listing(ignored)}.")
    if training.embeddings and not Path(training.embeddings).is_file():
        raise InputError(f"There is no embeddings file {training.embeddings!r}.")


def _check_certificate(training: TrainingOptions, task: Task) -> None:
    if (training.partitions or training.masked) and task.name not in _CERTIFIABLE_TASKS:
        raise InputError(
            f"Certificates are made for classifiers, and this data holds {task.data_noun}."
        )
    if training.partitions and (training.masked or training.bootstrap):
        raise InputError("--partitions goes with neither --masked nor --bootstrap.")


def _ignored_options(architecture: Architecture, training: TrainingOptions) -> list[str]:
    given = {
        option.name
        for option in training.declarations()
        if getattr(training, option.name) != option.default
    }
    return sorted(given - _UNIVERSAL_OPTIONS - architecture.options)
