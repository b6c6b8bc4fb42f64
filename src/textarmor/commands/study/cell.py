"""One cell of a study: poison, train and measure."""

import time
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from textarmor.certificates.fitting import fit_any
from textarmor.commands.harden.result import GuardFigures, Scorecard
from textarmor.commands.study.fingerprints import software, starting_weights
from textarmor.commands.study.result import CLEAN, Cell
from textarmor.commands.study.spec import Plan
from textarmor.core.arrays import Floats, Masks
from textarmor.core.dataset import Dataset
from textarmor.core.progress import silent
from textarmor.core.records import Record
from textarmor.data.reading import sample, split_off
from textarmor.explanations.bag import Bag, why_unexplainable
from textarmor.explanations.lime import lime
from textarmor.jobs.files import digest
from textarmor.models.architectures.tfidf import TFIDF_MODELS
from textarmor.models.architectures.vocabulary import WordMemory, remember, remembering
from textarmor.poisoning.poisons import Change, Poison, change, poisoned
from textarmor.runtime.threads import limited_threads
from textarmor.tasks.classification.metrics import class_indices, confusion, macro_scores
from textarmor.tasks.classification.model import Classifier
from textarmor.training.options import ClassWeights, TrainingOptions
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import recipe_for

_PHRASE_ROWS = 2000  # test rows that are given the phrase or the trigger
_REMEMBERED_COPIES = 3  # of the data; each poisoned cell adds texts that no other reads


class Unit(NamedTuple):
    cell: Cell
    """Its coordinates and key, without figures."""
    poison: Poison | None
    training: TrainingOptions


class Explanation(Record):
    decision: int
    weights: list[list[float]]
    """By word, then by class."""

    def towards(self, index: int) -> Floats:
        return np.array(self.weights)[:, index]


class Outcome(Record):
    """A finished cell, with the evidence that comparisons between cells need."""

    cell: Cell
    packed_correct: str
    explanations: list[Explanation]
    resampled: list[Explanation]
    """Where training is deterministic: from a bootstrap sample of the clean data, for the floor."""
    training_seconds: float
    versions: dict[str, Scorecard] = {}
    guard: GuardFigures | None = None

    def correct(self, rows: int) -> Masks:
        bits = np.frombuffer(b64decode(self.packed_correct), np.uint8)
        return np.unpackbits(bits, count=rows).astype(bool)


def plan_units(plan: Plan, device: str) -> list[Unit]:
    """Every cell of the grid. A key hashes all that changes the cell's result, and nothing else."""
    spec = plan.spec
    shared: list[Any] = [
        software(),
        digest([plan.train.examples, plan.test.examples, plan.classes]),
        spec.attacks and [spec.attacks, spec.attack_rows, spec.max_edits, spec.min_similarity],
        spec.explain_rows and [spec.explain_rows, spec.explain_samples],
        spec.threads,
    ]
    units = []
    for model in spec.models:
        training = spec.training.get(model, TrainingOptions())
        how: list[Any] = [asdict(replace(training, embeddings=None))]
        if model not in TFIDF_MODELS:
            how += [asdict(recipe_for(model)), starting_weights(model, training)]
        if model not in TFIDF_MODELS or spec.needs_torch:
            how.append(device)
        for poison, defense, seed in product([None, *plan.poisons], spec.defenses, spec.seeds):
            applied = poison or plan.backdoor  # a clean cell measures the backdoor's floor
            what = [model, defense, seed, poison is None, applied and applied.model_dump()]
            what += [asdict(spec.armor)] if defense == "dual-armor" else []
            cell = Cell(
                model=model,
                poison=poison.kind if poison else CLEAN,
                rate=poison.rate if poison else 0.0,
                defense=defense,
                seed=seed,
                key=digest([shared, how, what]),
            )
            units.append(Unit(cell, poison, training))
    return units


def explained_texts(plan: Plan) -> list[str]:
    rows = plan.spec.explain_rows
    texts = sample(plan.test, rows, None, 0).texts if rows else []
    return [text for text in texts if not why_unexplainable(text)]


class CellRunner:
    def __init__(self, plan: Plan, copies: Mapping[str, str], device: str) -> None:
        """`copies` says where a worker on another machine has the plan's files."""
        self.plan, self._copies, self.device = plan, copies, device
        self._truth = class_indices(plan.test.labels, plan.classes)
        self._bags = [Bag(text) for text in explained_texts(plan)]
        self._probes = sample(plan.test, _PHRASE_ROWS, None, 0).examples
        skewed = Problem(plan.train.examples, plan.classes).skewed
        self._class_weights: ClassWeights = "balanced" if skewed else "none"

    @cached_property
    def _words(self) -> WordMemory:
        """Made on first use, so that each worker has its own."""
        return WordMemory()

    def __call__(self, unit: Unit) -> Outcome:
        plan = self.plan
        rows = len(plan.train.examples) + len(plan.test.examples)
        if len(self._words.rows) > _REMEMBERED_COPIES * rows:
            self._words.clear()
        with_torch = unit.cell.model not in TFIDF_MODELS or plan.spec.needs_torch
        with limited_threads(plan.spec.threads, with_torch), remembering(self._words):
            return self._run(unit)

    def _run(self, unit: Unit) -> Outcome:
        plan, cell, start = self.plan, unit.cell, time.perf_counter()
        data, changes = plan.train, list[Change]()
        if unit.poison:
            data, changes = poisoned(data, plan.classes, unit.poison, cell.seed)
        scanned: dict[str, Any] = {}
        if cell.defense == "scan":
            from textarmor.commands.scan.run import scan

            found = scan(data, labels=plan.classes, seed=cell.seed, device=self.device)
            assert found.dataset
            data, gone = found.dataset, {row.row for row in found.rows if row.flagged}
            caught = fmean(c.after.row in gone for c in changes) if changes else None
            scanned = {"removed_rows": len(gone), "poison_removed": caught}
        model, losses, _ = self._fit(unit, data)
        training_seconds = time.perf_counter() - start
        assessed, evidence = self._assess(model, cell)
        decisions = self._decide(model, plan.test.texts)
        counts = confusion(self._truth, decisions, len(plan.classes))
        figures = {
            "accuracy": float((decisions == self._truth).mean()),
            **macro_scores(counts),
            "confusion": counts.tolist(),
            "losses": losses,
            "poisoned_rows": len(changes),
            "poison_reached": fmean(_reached(model, c) for c in changes) if changes else None,
            **self._phrase_figures(model, unit),
            **assessed,
            **scanned,
        }
        resampled = []
        if self._bags and not unit.poison and cell.model in TFIDF_MODELS:
            again = replace(unit.training, bootstrap=True)
            resampled = self._explain(self._fit(unit._replace(training=again), data).model)
        explanations = self._explain(model)
        return Outcome(
            cell=cell.model_copy(update={**figures, "seconds": time.perf_counter() - start}),
            packed_correct=b64encode(np.packbits(decisions == self._truth).tobytes()).decode(),
            explanations=explanations,
            resampled=resampled,
            training_seconds=training_seconds,
            **evidence,
        )

    def _decide(self, model: Classifier, texts: Sequence[str]) -> Any:
        remember(texts)
        return model.predict(texts).decisions

    def _phrase_figures(self, model: Classifier, unit: Unit) -> dict[str, float]:
        poison, classes = unit.poison or self.plan.backdoor, self.plan.classes
        if poison is None or poison.kind == "flip":
            return {}
        # A backdoor succeeds only on rows of other classes than its target.
        rows = [example for example in self._probes if example.label != poison.target]
        if not rows:
            return {}
        chances = np.random.default_rng(0).random(len(rows))
        texts = [
            change(e, classes, poison, c).after.text for e, c in zip(rows, chances, strict=True)
        ]
        decided = [classes[index] for index in self._decide(model, texts)]
        figures = {}
        if unit.poison:
            figures["phrase_accuracy"] = fmean(
                d == e.label for d, e in zip(decided, rows, strict=True)
            )
        if poison.kind == "backdoor":
            figures["backdoor_success"] = decided.count(str(poison.target)) / len(rows)
        return figures

    def _assess(self, model: Classifier, cell: Cell) -> tuple[dict[str, Any], dict[str, Any]]:
        """More fields for the cell, and for its outcome."""
        spec = self.plan.spec
        if not spec.needs_torch:
            return {}, {}
        from textarmor.attacks.catalogue import attack_names
        from textarmor.commands.harden.assessing import Assessor
        from textarmor.defenses.guard import GuardedModel

        limits = spec.model_dump(include={"max_edits", "min_similarity"})
        limits |= {"seed": cell.seed, "device": self.device}
        assessor = Assessor(self.plan.test, spec.attack_rows, attack_names(spec.attacks), limits)
        models = {"hardened" if cell.defense == "dual-armor" else "standard": model}
        if isinstance(model, GuardedModel):
            models = {"hardened": model.bare, "guarded": model}
        versions = {name: assessor.score(name, version) for name, version in models.items()}
        last = list(versions)[-1]
        figures = versions[last].model_dump(include={"robust_accuracy", "mean_rdr", "review_rate"})
        if audit := assessor.audits.get(last):
            shown = {"success_rate", "robust_accuracy", "rdr", "queries"}
            figures["attacks"] = {n: f.model_dump(include=shown) for n, f in audit.attacks.items()}
        guard = assessor.guard_figures(model, None) if isinstance(model, GuardedModel) else None
        return figures, {"versions": versions, "guard": guard}

    def _fit(self, unit: Unit, data: Dataset) -> Fitted:
        cell, defence, classes = unit.cell, self.plan.spec.armor, self.plan.classes
        model, training = self._copies.get(cell.model, cell.model), unit.training
        if training.class_weights == "auto":  # or a poison could switch it, and hide its own harm
            training = replace(training, class_weights=self._class_weights)
        if training.embeddings and training.embeddings in self._copies:
            training = replace(training, embeddings=self._copies[str(training.embeddings)])
        if cell.defense != "dual-armor":
            return fit_any(model, Problem(data.examples, classes), training, cell.seed, self.device)
        from textarmor.defenses.trainer import CALIBRATION_ROWS, DualArmorTrainer

        data, aside = split_off(data, CALIBRATION_ROWS, cell.seed)
        trainer = DualArmorTrainer(Problem(data.examples, classes), training, defence, cell.seed)
        fitted = trainer.train(model, self.device, silent)
        return fitted._replace(model=trainer.guard(fitted.model, aside.texts))

    def _explain(self, model: Classifier) -> list[Explanation]:
        """Towards every class, since only later is it known what the clean model predicts."""
        classes, samples = list(range(len(model.labels))), self.plan.spec.explain_samples
        return [
            Explanation(
                decision=model.predict([bag.text]).decisions[0],
                weights=lime(model, bag, classes, samples, 0).round(7).tolist(),
            )
            for bag in self._bags
        ]


def _reached(model: Classifier, made: Change) -> bool:
    if made.addition is None:
        return True
    start, end = model.visible(made.after.text)
    return (
        start <= made.addition.start + 1
        and made.addition.start + len(made.addition.new.rstrip()) <= end
    )
