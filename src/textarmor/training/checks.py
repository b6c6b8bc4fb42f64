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


def check_training(name: str, training: TrainingOptions, task: Task, fields: int = 1) -> None:
    """Refuse unless the architecture can learn the task, from inputs of so many `fields`."""
    require_architecture(name)
    architecture = architecture_of(name)
    if architecture.certified:
        _require_one_class(task)
    if not architecture.learns(task):
        raise InputError(
            f"{name} cannot learn {task.data_noun}. Train a transformer, such as bert."
        )
    _check_certificate(training, task)
    if architecture.certified and fields > 1:
        raise InputError(
            f"{name} gives a word the same votes wherever it stands, so it cannot tell the fields "
            "of a pair apart. For a certificate, train another architecture with --masked."
        )
    if architecture.pretrained:
        hub.load_tokenizer(architecture.pretrained)
    if ignored := _ignored_options(architecture, training):
        raise InputError(f"{name} has no use for {listing(ignored)}.")
    if training.embeddings and not Path(training.embeddings).is_file():
        raise InputError(f"There is no embeddings file {training.embeddings!r}.")


def _check_certificate(training: TrainingOptions, task: Task) -> None:
    if training.partitions or training.masked:
        _require_one_class(task)
    if training.partitions and (training.masked or training.bootstrap):
        raise InputError("--partitions goes with neither --masked nor --bootstrap.")


def _require_one_class(task: Task) -> None:
    if task.name not in _CERTIFIABLE_TASKS:
        raise InputError(
            "Certificates are made for classifiers, since they prove that one class wins a vote, "
            f"and this data holds {task.data_noun}."
        )


def _ignored_options(architecture: Architecture, training: TrainingOptions) -> list[str]:
    given = {
        option.name
        for option in training.declarations()
        if getattr(training, option.name) != option.default
    }
    return sorted(given - _UNIVERSAL_OPTIONS - architecture.options)
