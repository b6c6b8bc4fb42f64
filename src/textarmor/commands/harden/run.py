"""A model that is harder to fool, with its guard."""

import time
from functools import partial
from typing import NamedTuple

import textarmor.commands.harden.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.budgeting import save_count, start_count
from textarmor.commands.harden.augmented import augmented_file, write_augmented
from textarmor.commands.harden.defending import Defended, defend
from textarmor.commands.harden.notes import harden_notes
from textarmor.commands.harden.plan import Plan, make_plan
from textarmor.commands.harden.result import DefenseComparison, HardenResult
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.harden.verdict import comparison_verdict
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.defenses.saved import write_guard, write_hardened
from textarmor.jobs.layout import AUDITS, GUARD_ARRAYS, GUARD_FIELDS, RESULT_FILES
from textarmor.models.architectures.table import ARCHITECTURES, architecture_of
from textarmor.models.architectures.vocabulary import forget
from textarmor.models.saved import save_model
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model, ModelInfo
from textarmor.tasks.table import task_of
from textarmor.training.options import TrainingOptions
lazy from textarmor.commands.harden.assessing import Assessor
lazy from textarmor.commands.train.fitting import fit_model

_NOT_AUDITED = "The model is {}, and has not been audited."


class _Standard(NamedTuple):
    """The model without the defense."""

    model: Model
    seconds: float | None
    """The time of its training. None for the user's own model."""


@command(HardenSettings)
def harden(settings: HardenSettings, run: Run) -> HardenResult:
    """Train an architecture or a network to be harder to fool, and guard it.

    Any other model, such as a function or a URL, gets a guard alone, for `with_guard`.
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
    start_count(settings, run)
    augmented_path = augmented_file(settings)
    plan = make_plan(settings)
    _claim_folder(plan, settings, run)
    save_count(run.output)
    hardened = defend(plan, settings, run.progress)
    _save(hardened.model, plan, run)
    if augmented_path:
        write_augmented(augmented_path, plan, hardened, settings.seed)
    if not (plan.test and plan.audit_rows):
        return _result(plan, settings, run, hardened, plan.trained, None)
    standard = _standard_model(plan, settings, run)
    comparison = _compare(plan, settings, run, plan.test, hardened, standard)
    return _result(plan, settings, run, hardened, standard.model, comparison)


def _save(model: Model, plan: Plan, run: Run) -> None:
    kind = plan.defense.guard
    if plan.method == "train":
        save_model(run.output, partial(write_hardened, model, plan.architecture, kind), AUDITS)
    elif run.output.path:
        with run.output.publishing(GUARD_FIELDS) as staging:
            write_guard(model, kind, staging)
        run.output.discard_audits(AUDITS)


def _saved_settings(plan: Plan, run: Run, **resolved: object) -> SavedSettings:
    planned = {
        "architecture": plan.architecture,
        "retrain": plan.method != "guard",
        "threshold": plan.trained.named_threshold if plan.trained else {},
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
    model_files = [GUARD_FIELDS, GUARD_ARRAYS]
    if plan.method == "train":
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


def _standard_model(plan: Plan, settings: HardenSettings, run: Run) -> _Standard:
    """The user's model, or else one that is trained plainly on the same rows."""
    if plan.trained:
        return _Standard(plan.trained, None)
    training = TrainingOptions.of(settings)
    forget()  # empty the cache of split texts, so that the two training times are comparable
    start = time.perf_counter()
    fitted = fit_model(
        plan.architecture, plan.problem, training, settings.seed, settings.device, run.progress
    )
    return _Standard(fitted.model, time.perf_counter() - start)


def _compare(
    plan: Plan,
    settings: HardenSettings,
    run: Run,
    test: Dataset,
    hardened: Defended,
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
        from_class=plan.defense.protected,
    )
    guarded_standard = None
    has_detector = hardening_of(task_of(test)).detector(hardened.model)
    if hardened.trainer and standard.model.encoder and has_detector:
        guarded_standard = hardened.trainer.guard(standard.model, plan.calibration, hardened=False)
    time_ratio = hardened.seconds / standard.seconds if standard.seconds else None
    comparison = assessor.compare(
        plan.architecture,
        standard.model,
        hardened.model,
        guarded_standard,
        time_ratio,
        retrained=plan.method != "guard",
    )
    # A guard alone gains nothing from rows that the model has learnt: both versions know them.
    maybe_seen = plan.trained is not None and plan.method != "guard" and settings.test is None
    return comparison.model_copy(update={"maybe_seen": maybe_seen})


def _result(
    plan: Plan,
    settings: HardenSettings,
    run: Run,
    hardened: Defended,
    standard: Model | None,
    comparison: DefenseComparison | None,
) -> HardenResult:
    resolved = dict(vars(hardened.training))
    done = "guarded" if plan.method == "guard" else "hardened"
    if comparison:
        resolved["attacks"] = plan.attacks or list(comparison.defended.attacks)
    result = HardenResult(
        verdict=comparison_verdict(comparison) if comparison else _NOT_AUDITED.format(done),
        guard_alone=plan.method != "train",
        model=ModelInfo.of(hardened.model),
        data=DataInfo.of(plan.train),
        settings=_saved_settings(plan, run, **resolved),
        seconds=hardened.seconds,
        comparison=comparison,
        rows=list(hardened.losses),
        trained=hardened.model,
        standard=standard,
        estimator=hardened.estimator,
    )
    return result.model_copy(update={"notes": harden_notes(result, plan, settings)})
