"""Making the defended model, by the plan's method."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from textarmor.commands.harden.plan import Plan
from textarmor.commands.harden.settings import HardenSettings
from textarmor.core.progress import Progress
from textarmor.defenses.augmentation import augmented
from textarmor.defenses.correcting import corrected, fit_corrector
from textarmor.defenses.correction.corrector import Corrector
from textarmor.defenses.trainer import DualArmorTrainer
from textarmor.models.adapters.refitting import refittable
from textarmor.tasks.model import Model
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import LossPoint


class Defended(NamedTuple):
    """The defended model, and what its making left."""

    model: Model
    """It is behind its guard, if it has one."""
    corrector: Corrector | None
    seconds: float
    training: TrainingOptions = TrainingOptions()
    losses: Sequence[LossPoint] = ()
    trainer: DualArmorTrainer | None = None
    estimator: object = None
    """The refitted clone of a scikit-learn estimator."""


def defend(plan: Plan, settings: HardenSettings, progress: Progress) -> Defended:
    """Train or refit the model if the plan says so, and put the guard around it."""
    if plan.method == "train":
        return _train(plan, settings, progress)
    assert plan.trained
    start = time.perf_counter()
    model = plan.trained
    corrector = fit_corrector(plan.problem, plan.defense)
    estimator = None
    if plan.method == "refit" and (original := refittable(model)):
        model = original.refitted(augmented(model, plan.train, corrector, settings.seed).examples)
        _keep_threshold(model, plan)
        estimator = model.estimator
    guarded = corrected(model, corrector, plan.problem, plan.defense, plan.calibration)
    return Defended(guarded, corrector, time.perf_counter() - start, estimator=estimator)


def _train(plan: Plan, settings: HardenSettings, progress: Progress) -> Defended:
    encoder = plan.trained.encoder if plan.trained else None
    start = time.perf_counter()
    trainer = DualArmorTrainer(
        plan.problem, TrainingOptions.of(settings), plan.defense, settings.seed
    )
    fitted = trainer.train(plan.architecture, settings.device, progress, encoder)
    _keep_threshold(fitted.model, plan)
    model = trainer.guard(fitted.model, plan.calibration)
    seconds = time.perf_counter() - start
    return Defended(model, trainer.corrector, seconds, fitted.training, fitted.losses, trainer)


def _keep_threshold(model: Model, plan: Plan) -> None:
    """The new model decides as the user's does, so that the two can be compared."""
    if plan.trained and plan.trained.named_threshold:
        model.set_threshold(plan.trained.named_threshold)
