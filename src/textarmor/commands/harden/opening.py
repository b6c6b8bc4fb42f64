"""Opening what `harden` is given, and choosing what to do with the model."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.inputs import open_inputs, open_training_data, sampled
from textarmor.commands.loading import open_model
from textarmor.core.errors import InputError
from textarmor.defenses.retraining import can_retrain
from textarmor.jobs.layout import GUARD_FIELDS
from textarmor.models.adapters.refitting import refittable
from textarmor.models.architectures.table import (
    ARCHITECTURES,
    architecture_of,
    canonical,
    folder_name,
    require_architecture,
)
from textarmor.models.certifiable import has_certificate
from textarmor.models.options import ModelOptions, ModelSource
from textarmor.models.saved import read_manifest
from textarmor.tasks.hardening.hardening import without_guard
from textarmor.tasks.model import Model
from textarmor.tasks.table import TASKS
from textarmor.tasks.task import TrainingData
lazy from textarmor.runtime import hub

type Method = Literal["train", "refit", "guard"]
"""Train weights that we save, refit a scikit-learn estimator, or only fit a guard."""


class Inputs(NamedTuple):
    """The model and the data."""

    method: Method
    architecture: str
    """For a model that we do not train, its name."""
    trained: Model | None
    """The user's model, without any guard that it had."""
    data: TrainingData


def open_harden_inputs(settings: HardenSettings) -> Inputs:
    """An architecture with its training data, or a model with the data in its labels."""
    architecture = _named_architecture(settings.model)
    if architecture is None:
        return _open_trained(settings)
    if architecture_of(architecture).certified:
        raise InputError(
            f"{architecture} is trained on its worst case already. Use train, then certify."
        )
    if settings.retrain is False or settings.threshold:
        flag = "--threshold" if settings.threshold else "--no-retrain"
        raise InputError(f"{flag} is for a trained model, and {architecture} is an architecture.")
    data = open_training_data(settings.data, settings.test, settings)
    return Inputs("train", architecture, None, data)


def _named_architecture(source: ModelSource) -> str | None:
    """The architecture that the source names, or None if the source is a trained model."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = canonical(source)
    if name in ARCHITECTURES:
        return name
    is_object_or_url = ":" in Path(name).name or "://" in name or name.startswith("zero-shot:")
    folder = Path(name).expanduser()
    if is_object_or_url or read_manifest(folder) or (folder / GUARD_FIELDS).exists():
        return None
    require_architecture(name)
    class_names = hub.load_config(name).architectures or [""]
    heads = (*(task.head for task in TASKS.values()), "ForCausalLM")
    return None if class_names[0].endswith(heads) else name


def _open_trained(settings: HardenSettings) -> Inputs:
    # A guard alone learns from plain texts, unless something else needs their labels.
    is_audited = settings.test is None and settings.audit_rows != 0
    need_label = is_audited or settings.from_class is not None or settings.augmented is not None
    opened, data = open_inputs(settings.model, settings.data, settings, need_label=need_label)
    model = open_model(without_guard(opened), ModelOptions(labels=opened.labels))
    method = _method(model, settings)
    if method != "guard" and not need_label:
        _, data = open_inputs(opened, settings.data, settings, need_label=True)
    test = None
    if settings.test is not None:
        _, test = open_inputs(model, settings.test, settings, need_label=True)
    train = sampled(data, settings, settings.seed)
    architecture = model.name
    if method == "train":
        architecture = model.architecture or folder_name(model.name)
    return Inputs(method, architecture, model, TrainingData(train, test, model.labels))


def _method(model: Model, settings: HardenSettings) -> Method:
    if has_certificate(model):
        raise InputError(f"{model.name} has a certificate, which hardening would void.")
    if model.guarded:
        raise InputError(f"{model.name} has a guard already. Harden the model behind it.")
    if settings.retrain is False:
        return "guard"
    if can_retrain(model):
        return "train"
    if not settings.retrain:
        return "guard"
    if not refittable(model):
        raise InputError(
            f"{model.name} has no weights that we can train. Leave out --retrain to guard it as "
            "it is, or write training data for it with --augmented."
        )
    if isinstance(settings.model, str):
        raise InputError(
            "A refitted estimator is never written to a file. Pass the estimator itself in "
            "Python, or write its training data with --augmented."
        )
    return "refit"
