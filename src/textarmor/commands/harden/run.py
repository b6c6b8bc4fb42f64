"""A model that is harder to fool, with its guard."""

import time
from functools import partial
from typing import NamedTuple

import textarmor.commands.harden.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.harden.plan import Plan, make_plan
from textarmor.commands.harden.result import DefenseComparison, HardenResult
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.harden.verdict import comparison_verdict, harden_notes
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.defenses.saved import write_hardened
from textarmor.defenses.trainer import DualArmorTrainer
from textarmor.jobs.layout import AUDITS, RESULT_FILES
from textarmor.models.architectures.table import ARCHITECTURES, architecture_of
from textarmor.models.architectures.vocabulary import forget
from textarmor.models.saved import save_model
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model, ModelInfo
from textarmor.tasks.table import task_of
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
lazy from textarmor.commands.harden.assessing import Assessor
lazy from textarmor.commands.train.fitting import fit_model

_NOT_AUDITED = "The model is hardened, and has not been audited."


class _Hardened(NamedTuple):
    """The outcome of the training."""

    model: Model
    """The hardened model, behind its guard if it has one."""
    fitted: Fitted
    trainer: DualArmorTrainer
    seconds: float


class _Standard(NamedTuple):
    """The model without the defense."""

    model: Model
    seconds: float | None
    """The time of its training. None for the user's own model."""


@command(HardenSettings)
def harden(settings: HardenSettings, run: Run) -> HardenResult:
    """Train an architecture, or a trained model further, with DUAL-ARMOR, and guard it.

    It ends with an audit of each version, whose rows are shared evenly among the classes.

    Returns:
        The `comparison` of the versions. The result serves as the guarded model in any other call.

    Example:
        >>> import textarmor
        >>> rows = [("a wonderful film", "good"), ("a terrible film", "bad")] * 30
        >>> hardened = textarmor.harden("logreg", rows, audit_rows=0, false_alarms=0)
        >>> row = textarmor.predict(hardened, ["a wnoderful film"]).rows[0]
        >>> row.prediction, row.verdict
        ('good', 'repaired')
    """
    plan = make_plan(settings)
    _claim_folder(plan, settings, run)
    hardened = _train_hardened(plan, settings, run)
    write = partial(write_hardened, hardened.model, plan.architecture, settings.guard)
    save_model(run.output, write, AUDITS)
    if not (plan.test and plan.audit_rows):
        return _result(plan, settings, run, hardened, plan.trained, None)
    standard = _standard_model(plan, settings, run)
    comparison = _compare(plan, settings, run, plan.test, hardened, standard)
    return _result(plan, settings, run, hardened, standard.model, comparison)


def _saved_settings(plan: Plan, run: Run, **resolved: object) -> SavedSettings:
    planned = {
        "architecture": plan.architecture,
        "attacks": plan.attacks or [],
        "budgets": plan.budgets,
        "max_edits": plan.budgets[-1],
        "audit_rows": plan.audit_rows,
    }
    return run.saved_settings(**vars(plan.defense) | planned | resolved)


def _claim_folder(plan: Plan, settings: HardenSettings, run: Run) -> None:
    inputs = [settings.data, settings.test, settings.calibration, settings.embeddings]
    if plan.trained or plan.architecture not in ARCHITECTURES:
        inputs.append(settings.model)
    model_files = architecture_of(plan.architecture).files(guarded=settings.guard != "none")
    run.claim(
        _saved_settings(plan, run),
        [plan.trained.name, plan.trained.labels] if plan.trained else None,
        plan.train.examples,
        plan.calibration,
        plan.test.examples if plan.test else None,
        files=(*RESULT_FILES, *model_files, AUDITS),
        inputs=inputs,
    )


def _problem(plan: Plan) -> Problem:
    return Problem(plan.train.examples, plan.labels, task_of(plan.train))


def _train_hardened(plan: Plan, settings: HardenSettings, run: Run) -> _Hardened:
    training = TrainingOptions.of(settings)
    encoder = plan.trained.encoder if plan.trained else None
    start = time.perf_counter()
    trainer = DualArmorTrainer(_problem(plan), training, plan.defense, settings.seed)
    fitted = trainer.train(plan.architecture, settings.device, run.progress, encoder)
    model = trainer.guard(fitted.model, plan.calibration)
    return _Hardened(model, fitted, trainer, time.perf_counter() - start)


def _standard_model(plan: Plan, settings: HardenSettings, run: Run) -> _Standard:
    """The user's model, or else one that is trained plainly on the same rows."""
    if plan.trained:
        return _Standard(plan.trained, None)
    problem = _problem(plan)
    training = TrainingOptions.of(settings)
    forget()  # empty the cache of split texts, so that the two training times are comparable
    start = time.perf_counter()
    fitted = fit_model(
        plan.architecture, problem, training, settings.seed, settings.device, run.progress
    )
    return _Standard(fitted.model, time.perf_counter() - start)


def _compare(
    plan: Plan,
    settings: HardenSettings,
    run: Run,
    test: Dataset,
    hardened: _Hardened,
    standard: _Standard,
) -> DefenseComparison:
    assessor = Assessor(
        test,
        plan.audit_rows,
        plan.attacks,
        options={"max_edits": plan.budgets, "seed": settings.seed, "device": settings.device},
        folder=run.output.path / AUDITS if run.output.path else None,
        progress=run.progress,
        balanced=True,
    )
    guarded_standard = None
    if standard.model.encoder and hardening_of(task_of(test)).detector(hardened.model):
        guarded_standard = hardened.trainer.guard(standard.model, plan.calibration, hardened=False)
    time_ratio = hardened.seconds / standard.seconds if standard.seconds else None
    comparison = assessor.compare(
        plan.architecture, standard.model, hardened.model, guarded_standard, time_ratio
    )
    maybe_seen = plan.trained is not None and settings.test is None
    return comparison.model_copy(update={"maybe_seen": maybe_seen})


def _result(
    plan: Plan,
    settings: HardenSettings,
    run: Run,
    hardened: _Hardened,
    standard: Model | None,
    comparison: DefenseComparison | None,
) -> HardenResult:
    resolved = dict(vars(hardened.fitted.training))
    if comparison:
        resolved["attacks"] = plan.attacks or list(comparison.defended.attacks)
    result = HardenResult(
        verdict=comparison_verdict(comparison) if comparison else _NOT_AUDITED,
        model=ModelInfo.of(hardened.model),
        data=DataInfo.of(plan.train),
        settings=_saved_settings(plan, run, **resolved),
        seconds=hardened.seconds,
        comparison=comparison,
        rows=hardened.fitted.losses,
        trained=hardened.model,
        standard=standard,
    )
    test_rows = len(plan.test.examples) if plan.test else 0
    maybe_seen = plan.trained is not None and settings.calibration is None
    notes = harden_notes(result, len(plan.calibration), test_rows, maybe_seen)
    return result.model_copy(update={"notes": notes})
