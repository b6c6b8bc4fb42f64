"""A study's grid as units of work. A key hashes all that changes its cell, and nothing else."""

from dataclasses import asdict, replace
from itertools import product
from typing import NamedTuple

from textarmor.commands.study.fingerprints import software, starting_weights
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.result import CLEAN, Cell, StudySpec
from textarmor.jobs.files import digest
from textarmor.models.architectures.table import architecture_of
from textarmor.poisoning.poison import Poison
from textarmor.training.options import TrainingOptions


class Unit(NamedTuple):
    """A cell that is to be run."""

    cell: Cell
    """Its coordinates and key, without figures."""
    poison: Poison | None
    training: TrainingOptions


def plan_units(plan: Plan, device: str) -> list[Unit]:
    """Every cell of the grid."""
    spec = plan.spec
    study_key = _study_key(plan)
    units = []
    for model in spec.models:
        model_key = _model_key(spec, model, device)
        for poison, defense, seed in product([None, *plan.poisons], spec.defenses, spec.seeds):
            options = spec.hardening_options(defense)
            armor = asdict(options) if options else None
            cell = Cell(
                model=model,
                poison=poison.kind if poison else CLEAN,
                rate=poison.rate if poison else 0.0,
                defense=defense,
                seed=seed,
                key=digest([study_key, model_key, _poison_key(plan, poison), defense, armor, seed]),
            )
            units.append(Unit(cell, poison, spec.training_of(model)))
    return units


def _study_key(plan: Plan) -> list[object]:
    spec = plan.spec
    attacks = [spec.attacks, spec.attack_rows, spec.max_edits, spec.min_similarity]
    return [
        software(),
        digest([plan.train.examples, plan.test.examples, plan.classes]),
        attacks if spec.attacks else None,
        [spec.explain_rows, spec.explain_samples] if spec.explain_rows else None,
        spec.threads,
    ]


def _model_key(spec: StudySpec, model: str, device: str) -> list[object]:
    """Word vectors count by their content, and not by their path."""
    training = spec.training_of(model)
    recipe = architecture_of(model).recipe
    return [
        model,
        asdict(replace(training, embeddings=None)),
        asdict(recipe) if recipe else None,
        starting_weights(model, training),
        device if spec.needs_torch(model) else None,
    ]


def _poison_key(plan: Plan, poison: Poison | None) -> list[object]:
    """A clean cell depends on the backdoors too, since they are also tried on its model."""
    applied = [poison] if poison else plan.backdoors
    return [poison is None, *(each.model_dump() for each in applied)]
