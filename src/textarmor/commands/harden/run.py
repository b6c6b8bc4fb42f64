"""A model that is harder to fool, with its guard."""

import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import textarmor.commands.harden.report  # noqa: F401  (it registers the result's views)
from textarmor.attacks.catalogue import attack_names
from textarmor.attacks.options import parse_budgets
from textarmor.certificates.fitting import fit_any
from textarmor.certificates.masking import MaskedModel
from textarmor.commands.harden.assessing import Assessor, check_attacks, default_rows
from textarmor.commands.harden.result import HardenResult
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.harden.verdict import duel_verdict, harden_notes
from textarmor.commands.inputs import open_inputs, open_training_data, sampled
from textarmor.commands.loading import open_model
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.options import ReadOptions, split_names
from textarmor.data.reading import split_off
from textarmor.defenses.saved import write_hardened
from textarmor.defenses.trainer import CALIBRATION_ROWS, DualArmorTrainer
from textarmor.jobs.layout import AUDITS, RESULT_FILES
from textarmor.models.adapters.huggingface import CLASSIFIER, TAGGER
from textarmor.models.architectures.tfidf import TFIDF_MODELS, TfidfModel
from textarmor.models.architectures.vocabulary import remembering
from textarmor.models.options import ModelOptions
from textarmor.models.saved import read_manifest, save_model
from textarmor.pages.result import DataInfo
from textarmor.runtime import hub
from textarmor.tasks.classification.network import NetworkModel
from textarmor.tasks.model import Model, ModelInfo
from textarmor.tasks.reading import read_dataset
from textarmor.tasks.table import task_of
from textarmor.tasks.task import TrainingData
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem
from textarmor.training.recipes import (
    ARCHITECTURES,
    canonical,
    check_training,
    files_of,
    recipe_for,
)

_TEST_ROWS = 1000
_FEWEST_ROWS = 40


class _Subject(NamedTuple):
    """What is hardened, and on which rows."""

    architecture: str
    trained: Model | None
    """The user's model, where one is trained further."""
    data: TrainingData


@command(HardenSettings)
def harden(settings: HardenSettings, run: Run) -> HardenResult:
    """Train an architecture, or a trained model further, with DUAL-ARMOR, and guard it.

    It ends with an audit of each version, whose rows are shared evenly among the classes.

    Returns:
        The `comparison` of the versions. The result serves as the guarded model in any other call.
    """
    subject = _open_subject(settings)
    architecture, standard, (data, test, labels) = subject
    task = task_of(data)
    training = TrainingOptions.of(settings)
    defense = settings.resolved(task.typo_weight, labels)
    audit_rows = default_rows(data) if settings.audit_rows is None else settings.audit_rows
    attacks = None if settings.attacks is None else attack_names(split_names(settings.attacks))
    budgets = parse_budgets(settings.max_edits)
    if audit_rows and attacks is not None:
        check_attacks(attacks, architecture, task)
    _check(subject, settings)

    if test is None and audit_rows:
        data, test = split_off(data, _TEST_ROWS, settings.seed)
    data, clean = _calibration_texts(data, settings)
    saved = run.saved_settings(
        **vars(defense),
        architecture=architecture,
        attacks=attacks or [],
        budgets=budgets,
        max_edits=budgets[-1],
        audit_rows=audit_rows,
    )
    inputs = [settings.data, settings.test, settings.calibration, settings.embeddings]
    if standard or architecture not in ARCHITECTURES:
        inputs.append(settings.model)
    output = run.claim(
        saved,
        standard and [standard.name, standard.labels],
        data.examples,
        clean,
        test and test.examples,
        files=(*RESULT_FILES, *files_of(architecture, guarded=defense.guard != "none"), AUDITS),
        inputs=inputs,
    )

    problem = Problem(data.examples, labels, task)
    start = time.perf_counter()
    with remembering():
        trainer = DualArmorTrainer(problem, training, defense, settings.seed)
        fitted = trainer.train(
            architecture, settings.device, run.progress, standard.encoder if standard else None
        )
        hardened = trainer.guard(fitted.model, clean)
    seconds = time.perf_counter() - start
    save_model(output, partial(write_hardened, hardened, architecture), AUDITS)

    comparison = None
    resolved = dict(vars(fitted.training))
    if test and audit_rows:
        time_ratio = None
        if standard is None:
            start = time.perf_counter()
            with remembering():
                standard = fit_any(
                    architecture, problem, training, settings.seed, settings.device, run.progress
                ).model
            time_ratio = seconds / (time.perf_counter() - start)
        limits = {"max_edits": budgets, "seed": settings.seed, "device": settings.device}
        folder = output.path and output.path / AUDITS
        assessor = Assessor(test, audit_rows, attacks, limits, folder, run.progress, balanced=True)
        twin = None
        if isinstance(standard, NetworkModel) and hardened.guarded:
            twin = trainer.guard(standard, clean, own=False)
        comparison = assessor.duel(architecture, standard, hardened, twin, time_ratio)
        maybe_seen = subject.trained is not None and settings.test is None
        comparison = comparison.model_copy(update={"maybe_seen": maybe_seen})
        resolved["attacks"] = attacks or list(comparison.defended.attacks)
    result = HardenResult(
        verdict=duel_verdict(comparison)
        if comparison
        else "The model is hardened, and has not been audited.",
        model=ModelInfo.of(hardened),
        data=DataInfo.of(data),
        settings=run.saved_settings(**saved.model_dump() | resolved),
        seconds=seconds,
        comparison=comparison,
        rows=fitted.losses,
        trained=hardened,
        standard=standard,
    )
    calibrated_on_seen = subject.trained is not None and settings.calibration is None
    notes = harden_notes(result, len(clean), len(test.examples) if test else 0, calibrated_on_seen)
    return result.model_copy(update={"notes": notes})


def _open_subject(settings: HardenSettings) -> _Subject:
    architecture = _architecture(settings.model)
    if architecture == "votes":
        raise InputError("votes is trained on its worst case already. Use train, then certify.")
    if architecture:
        return _Subject(
            architecture, None, open_training_data(settings.data, settings.test, settings)
        )
    opened, whole = open_inputs(settings.model, settings.data, settings, need_label=True)
    inner = opened if isinstance(opened, MaskedModel) else opened.unwrap()
    bare = open_model(inner, ModelOptions(labels=opened.labels))
    if not (bare.encoder or isinstance(bare, TfidfModel)):
        raise InputError(
            f"{bare.name} has no weights that we can train. Harden an architecture, such as logreg."
        )
    test = None
    if settings.test is not None:
        _, test = open_inputs(bare, settings.test, settings, need_label=True)
    data = TrainingData(sampled(whole, settings, settings.seed), test, bare.labels)
    return _Subject(_architecture_of(bare), bare, data)


def _check(subject: _Subject, settings: HardenSettings) -> None:
    """Refuse, before any training, what could not be done or would be ignored."""
    task = task_of(subject.data.train)
    if not (subject.trained and subject.trained.encoder):
        check_training(subject.architecture, TrainingOptions.of(settings), task)
    elif settings.max_tokens or settings.embeddings:
        raise InputError("A trained model keeps its own --max-tokens and --embeddings.")
    classifies = task.unit == "text" and subject.architecture not in TFIDF_MODELS
    if settings.paraphrases and not (classifies and settings.alpha):
        raise InputError("--paraphrases is for networks that classify, with an --alpha above 0.")
    if len(subject.data.train.examples) < _FEWEST_ROWS:
        raise InputError(f"harden holds rows out, so it needs {_FEWEST_ROWS} or more.")


def _calibration_texts(data: Dataset, settings: HardenSettings) -> tuple[Dataset, list[str]]:
    """The rows that are left to train on, and the clean texts for the guard."""
    if settings.calibration is not None:
        reading = replace(ReadOptions.of(settings), label_column=None)
        given = read_dataset(settings.calibration, reading, need_label=False)
        return data, given.texts[:CALIBRATION_ROWS]
    if settings.guard == "none":
        return data, []
    data, aside = split_off(data, CALIBRATION_ROWS, settings.seed)
    return data, aside.texts


def _architecture(source: Any) -> str | None:
    """Its name, if the source is an architecture and not a trained model."""
    if not isinstance(source, str | os.PathLike):
        return None
    if (name := canonical(os.fspath(source))) in ARCHITECTURES:
        return name
    if ":" in Path(name).name or "://" in name or read_manifest(Path(name).expanduser()):
        return None
    recipe_for(name)  # its message suggests the nearest name
    heads = hub.load_config(name).architectures or [""]
    return None if heads[0].endswith((CLASSIFIER, TAGGER)) else name


def _architecture_of(model: Any) -> str:
    named = (name for name, kind in TFIDF_MODELS.items() if isinstance(model, kind))
    return next(named, None) or str(model.architecture or model.name)
