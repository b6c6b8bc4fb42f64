"""One cell of a study: poison, train and measure."""

import time
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import cast

from textarmor.commands.study.measuring import CellFields, Evaluator, poison_figures
from textarmor.commands.study.outcome import Explanation, Outcome, packed
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.units import Unit
from textarmor.commands.train.fitting import fit_model
from textarmor.core.caching import run_scope
from textarmor.core.dataset import Dataset
from textarmor.core.progress import silent
from textarmor.data.reading import split_off
from textarmor.defenses.options import DefenseOptions
from textarmor.models.architectures.table import architecture_of
from textarmor.models.architectures.vocabulary import forget, word_memory
from textarmor.poisoning.poison import Change
from textarmor.poisoning.poisons import poisoned
from textarmor.runtime.threads import limited_threads
from textarmor.tasks.explaining import Explainable
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted
lazy from textarmor.commands.scan.run import scan
lazy from textarmor.defenses.trainer import CALIBRATION_ROWS, DualArmorTrainer

# Each poisoned cell adds texts to the word cache that no other cell reads, so the cache is emptied
# once it holds this many times the data's rows.
_REMEMBERED_COPIES = 3


class CellRunner:
    """Runs a plan's cells. Each worker has a copy, which keeps its caches between cells.

    Args:
        copies: Where a worker on another machine has each of the plan's files.
    """

    def __init__(self, plan: Plan, copies: Mapping[str, str], device: str) -> None:
        self._plan = plan
        self._copies = copies
        self._device = device
        self._evaluator = Evaluator(plan, device)
        self._caches: dict[Hashable, object] = {}
        self._class_weights = plan.problem(plan.train).auto_weighting

    def __call__(self, unit: Unit) -> Outcome:
        spec = self._plan.spec
        rows = len(self._plan.train.examples) + len(self._plan.test.examples)
        threads = limited_threads(spec.threads, spec.needs_torch(unit.cell.model))
        with run_scope(self._caches), threads:
            if len(word_memory().rows) > _REMEMBERED_COPIES * rows:
                forget()
            return self._run(unit)

    def _run(self, unit: Unit) -> Outcome:
        start = time.perf_counter()
        data, changes = self._poisoned(unit)
        fields: CellFields = {}
        if unit.cell.defense == "scan":
            data, fields = self._scanned(data, changes, unit.cell.seed)
        model, fields["losses"], _ = self._fit(unit, data)
        training_seconds = time.perf_counter() - start

        assessment = self._evaluator.assess(model, unit.cell)
        clean_figures, correct = self._evaluator.clean_figures(model)
        fields |= assessment.fields | clean_figures | poison_figures(model, changes)
        floors = {}
        if unit.poison:
            fields |= self._evaluator.phrase_figures(model, unit.poison)
        else:
            floors = self._evaluator.backdoor_floors(model)
            fields["backdoor_success"] = floors.get("backdoor")
        resampled = self._resampled_explanations(unit, data)
        explanations = self._evaluator.explain(model)
        fields["seconds"] = time.perf_counter() - start
        return Outcome(
            cell=unit.cell.model_copy(update=fields),
            packed_correct=packed(correct),
            explanations=explanations,
            resampled=resampled,
            training_seconds=training_seconds,
            versions=assessment.versions,
            guard=assessment.guard,
            backdoor_floors=floors,
        )

    def _poisoned(self, unit: Unit) -> tuple[Dataset, list[Change]]:
        if unit.poison is None:
            return self._plan.train, []
        return poisoned(self._plan.train, self._plan.classes, unit.poison, unit.cell.seed)

    def _scanned(
        self, data: Dataset, changes: Sequence[Change], seed: int
    ) -> tuple[Dataset, CellFields]:
        """The rows that a scan keeps, and how much it removed."""
        result = scan(data, labels=self._plan.classes, seed=seed, device=self._device)
        removed = {row.row for row in result.rows if row.flagged}
        caught = fmean(each.after.row in removed for each in changes) if changes else None
        fields: CellFields = {"removed_rows": len(removed), "poison_removed": caught}
        return cast(Dataset, result.dataset), fields

    def _fit(self, unit: Unit, data: Dataset) -> Fitted[Explainable]:
        name = self._copies.get(unit.cell.model, unit.cell.model)
        training = self._settled(unit.training)
        if options := self._plan.spec.hardening_options(unit.cell.defense):
            fitted = self._harden(name, data, training, options, unit.cell.seed)
        else:
            problem = self._plan.problem(data)
            fitted = fit_model(name, problem, training, unit.cell.seed, self._device)
        return cast(Fitted[Explainable], fitted)

    def _settled(self, training: TrainingOptions) -> TrainingOptions:
        """The options with the clean data's class weighting, and this machine's word vectors."""
        # Left at "auto", the weighting could be switched by a poison, and hide that poison's harm.
        if training.class_weights == "auto":
            training = replace(training, class_weights=self._class_weights)
        if training.embeddings in self._copies:
            training = replace(training, embeddings=self._copies[str(training.embeddings)])
        return training

    def _harden(
        self,
        name: str,
        data: Dataset,
        training: TrainingOptions,
        options: DefenseOptions,
        seed: int,
    ) -> Fitted:
        data, calibration = split_off(data, CALIBRATION_ROWS, seed)
        problem = self._plan.problem(data)
        trainer = DualArmorTrainer(problem, training, options, seed)
        fitted = trainer.train(name, self._device, silent)
        return fitted._replace(model=trainer.guard(fitted.model, calibration.inputs))

    def _resampled_explanations(self, unit: Unit, data: Dataset) -> list[Explanation]:
        """The explanations of a clean TF-IDF model that is trained again on a bootstrap sample.

        They give the drift floor: how much explanations vary without any poison. Other models get
        it from their seeds, but a seed hardly changes a TF-IDF model.
        """
        if unit.poison or not self._evaluator.bags:
            return []
        if not architecture_of(unit.cell.model).is_tfidf:
            return []
        resampled = unit._replace(training=replace(unit.training, bootstrap=True))
        return self._evaluator.explain(self._fit(resampled, data).model)
