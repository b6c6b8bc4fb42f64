"""Refusing, before any work, what could not be trained and options that would be ignored."""

from pathlib import Path

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.core.input import fields_of
from textarmor.models.architectures.architecture import Architecture
from textarmor.models.architectures.table import architecture_of, require_architecture
from textarmor.models.trained import input_noun
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.task import Task
from textarmor.training.options import TrainingOptions
lazy from textarmor.runtime import hub

_UNIVERSAL_OPTIONS = {"class_weights", "bootstrap", "masked", "partitions"}
_CERTIFIABLE_TASKS = {Classifier.task}


def check_training(name: str, training: TrainingOptions, task: Task, fields: int = 1) -> None:
    """Raise an `InputError` unless the named architecture can learn the task with these options."""
    require_architecture(name)
    check_task(name, training, task, fields)
    if training.partitions and (training.masked or training.bootstrap):
        raise InputError("--partitions goes with neither --masked nor --bootstrap.")
    architecture = architecture_of(name)
    if architecture.pretrained:
        hub.load_tokenizer(architecture.pretrained)
    if ignored := _ignored_options(architecture, training):
        raise InputError(f"{name} has no use for {listing(ignored)}.")
    if training.embeddings and not Path(training.embeddings).is_file():
        raise InputError(f"There is no embeddings file {training.embeddings!r}.")


def check_task(name: str, training: TrainingOptions, task: Task, fields: int) -> None:
    """Refuse a task, or inputs of so many `fields`, that the model or its proof does not suit."""
    architecture = architecture_of(name)
    is_certified = architecture.certified or training.partitions or training.masked
    if is_certified and task.name not in _CERTIFIABLE_TASKS:
        raise InputError(
            "Certificates are made for classifiers, since they prove that one class wins a vote, "
            f"and this data holds {task.data_noun}."
        )
    if not architecture.learns(task):
        raise InputError(
            f"{name} cannot learn {task.data_noun}. Train a transformer, such as bert."
        )
    if architecture.certified and fields > 1:
        raise InputError(
            f"{name} gives a word the same votes wherever it stands, so it cannot tell the fields "
            "of a pair apart. For a certificate, train another architecture with --masked."
        )


def require_same_fields(train: Dataset, test: Dataset) -> None:
    """Refuse pairs to test a model of single texts on, and the reverse."""
    trained = len(fields_of(train.examples[0].input.edited()))
    tested = len(fields_of(test.examples[0].input.edited()))
    if trained != tested:
        raise InputError(
            f"The training data holds {input_noun(trained)}, but the test data holds "
            f"{input_noun(tested)}. Give both the same columns."
        )


def _ignored_options(architecture: Architecture, training: TrainingOptions) -> list[str]:
    given = {
        option.name
        for option in training.declarations()
        if getattr(training, option.name) != option.default
    }
    return sorted(given - _UNIVERSAL_OPTIONS - architecture.options)
