"""What a run of `harden` will do, settled and checked before any training."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from textarmor.attacks.options import parse_budgets
from textarmor.commands.harden.sampling import default_rows
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.inputs import open_inputs, open_training_data, sampled
from textarmor.commands.loading import open_model
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.input import Text, fields_of
from textarmor.data.options import ReadOptions, split_names
from textarmor.data.reading import split_off
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.trainer import CALIBRATION_ROWS
from textarmor.models.architectures.table import (
    ARCHITECTURES,
    architecture_of,
    canonical,
    folder_name,
    require_architecture,
)
from textarmor.models.options import ModelOptions, ModelSource
from textarmor.models.saved import read_manifest
from textarmor.tasks.hardening.guard import without_guard
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model
from textarmor.tasks.reading import read_dataset
from textarmor.tasks.table import TASKS, task_of
from textarmor.tasks.task import TrainingData
from textarmor.training.checks import check_training
from textarmor.training.options import TrainingOptions
lazy from textarmor.attacks.catalogue import attack_names
lazy from textarmor.commands.harden.assessing import check_attacks
lazy from textarmor.runtime import hub

_TEST_ROWS = 1000  # the most that are held out
_FEWEST_ROWS = 40


@dataclass(frozen=True)
class Plan:
    """The settings with their defaults filled in, and the rows in their three parts."""

    architecture: str
    trained: Model | None
    """The user's model, where one is trained further."""
    labels: tuple[str, ...]
    train: Dataset
    test: Dataset | None
    calibration: list[Text]
    """Clean texts for the guard."""
    defense: DefenseOptions
    attacks: list[str] | None
    """None for the default audit."""
    budgets: list[int]
    audit_rows: int


class _Inputs(NamedTuple):
    architecture: str
    trained: Model | None
    data: TrainingData


def make_plan(settings: HardenSettings) -> Plan:
    """Open the inputs, refuse what cannot be done, and hold out the test and calibration rows."""
    inputs = _open_inputs(settings)
    train, test, labels = inputs.data
    task = task_of(train)
    defense = settings.resolved(task.typo_weight, labels)
    audit_rows = default_rows(train) if settings.audit_rows is None else settings.audit_rows
    attacks = None if settings.attacks is None else attack_names(split_names(settings.attacks))
    budgets = parse_budgets(settings.max_edits)
    if audit_rows and attacks is not None:
        check_attacks(attacks, inputs.architecture, task)
    _check_training(inputs, settings)

    if test is None and audit_rows:
        train, test = split_off(train, _TEST_ROWS, settings.seed)
    train, calibration = _split_calibration(train, settings)
    return Plan(
        architecture=inputs.architecture,
        trained=inputs.trained,
        labels=labels,
        train=train,
        test=test,
        calibration=calibration,
        defense=defense,
        attacks=attacks,
        budgets=budgets,
        audit_rows=audit_rows,
    )


def _open_inputs(settings: HardenSettings) -> _Inputs:
    architecture = _named_architecture(settings.model)
    if architecture is None:
        return _open_trained(settings)
    if architecture_of(architecture).certified:
        raise InputError(
            f"{architecture} is trained on its worst case already. Use train, then certify."
        )
    return _Inputs(architecture, None, open_training_data(settings.data, settings.test, settings))


def _named_architecture(source: ModelSource) -> str | None:
    """The architecture that the source names, or None if the source is a trained model."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = canonical(source)
    if name in ARCHITECTURES:
        return name
    is_object_or_url = ":" in Path(name).name or "://" in name
    if is_object_or_url or read_manifest(Path(name).expanduser()):
        return None
    require_architecture(name)
    class_names = hub.load_config(name).architectures or [""]
    has_head = class_names[0].endswith(tuple(task.head for task in TASKS.values()))
    return None if has_head else name


def _open_trained(settings: HardenSettings) -> _Inputs:
    """A trained model without any guard that it has, and the data in the model's labels."""
    opened, data = open_inputs(settings.model, settings.data, settings, need_label=True)
    model = open_model(without_guard(opened), ModelOptions(labels=opened.labels))
    is_tfidf = model.architecture is not None and architecture_of(model.architecture).is_tfidf
    if not (model.encoder or is_tfidf):
        raise InputError(
            f"{model.name} has no weights that we can train. "
            "Harden an architecture, such as logreg."
        )
    test = None
    if settings.test is not None:
        _, test = open_inputs(model, settings.test, settings, need_label=True)
    train = sampled(data, settings, settings.seed)
    architecture = model.architecture or folder_name(model.name)
    return _Inputs(architecture, model, TrainingData(train, test, model.labels))


def _check_training(inputs: _Inputs, settings: HardenSettings) -> None:
    """Refuse what could not be trained, or would be ignored."""
    task = task_of(inputs.data.train)
    if not (inputs.trained and inputs.trained.encoder):
        check_training(inputs.architecture, TrainingOptions.of(settings), task)
    elif settings.max_tokens or settings.embeddings:
        raise InputError("A trained model keeps its own --max-tokens and --embeddings.")
    if inputs.trained:
        inputs.trained.require_fields(inputs.data.train.inputs)
    is_network = architecture_of(inputs.architecture).is_network
    can_paraphrase = is_network and hardening_of(task).label_survives_rewriting
    if settings.paraphrases and not (can_paraphrase and settings.alpha):
        raise InputError("--paraphrases is for networks that classify, with an --alpha above 0.")
    if len(inputs.data.train.examples) < _FEWEST_ROWS:
        raise InputError(f"harden holds rows out, so it needs {_FEWEST_ROWS} or more.")


def _split_calibration(data: Dataset, settings: HardenSettings) -> tuple[Dataset, list[Text]]:
    """The rows that are left to train on, and the clean texts for the guard."""
    if settings.calibration is not None:
        options = replace(ReadOptions.of(settings), label_column=None)
        given = read_dataset(settings.calibration, options, need_label=False)
        _require_same_fields(given, data)
        return data, given.inputs[:CALIBRATION_ROWS]
    if settings.guard == "none":
        return data, []
    train, held_out = split_off(data, CALIBRATION_ROWS, settings.seed)
    return train, held_out.inputs


def _require_same_fields(calibration: Dataset, data: Dataset) -> None:
    if len(fields_of(calibration.inputs[0])) != len(fields_of(data.inputs[0])):
        raise InputError(
            f"Only one of {calibration.name} and {data.name} holds pairs. Give --calibration "
            "the same text columns as DATA."
        )
