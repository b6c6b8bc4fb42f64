"""Auditing each version of a hardened model in the same way, and measuring its guard."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict

from textarmor.attacks.catalogue import FAMILIES, why_not, why_unsuited
from textarmor.attacks.options import Budgets
from textarmor.attacks.victim import Victim
from textarmor.commands.audit.run import audit
from textarmor.commands.harden.gains import false_label_gain, gains
from textarmor.commands.harden.result import DefenseComparison, Gain, GuardFigures, Scorecard
from textarmor.commands.harden.sampling import balanced_sample, of_class
from textarmor.commands.harden.scorecards import attacked_scorecard, clean_scorecard, paired_tests
from textarmor.commands.predict.run import predict
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.core.progress import Progress, silent
from textarmor.data.reading import sample
from textarmor.models.meter import run_meter
from textarmor.tasks.audit import Audit
from textarmor.tasks.hardening.hardening import Detector, hardening_of
from textarmor.tasks.model import Model
from textarmor.tasks.prediction import Prediction
from textarmor.tasks.table import task_of
from textarmor.tasks.task import Task
lazy from textarmor.commands.harden.detection import measure_detection, prediction_time_ratio

_CLEAN_ROWS = 1000  # the most clean test rows on which a guard is measured
_PLOTTED_TEXTS = 300
_CAP_SHARES = 5  # one for each of up to four audits, and one for the clean rows


class AuditOptions(TypedDict, total=False):
    """The keywords of `audit` that every version shares."""

    max_edits: Budgets
    min_similarity: float | None
    paraphraser: str
    judge: bool
    seed: int
    device: str


def check_attacks(
    attacks: Sequence[str], architecture: str, task: Task, has_gradients: bool
) -> None:
    """Refuse, before any training, a list with which no version could be attacked."""
    suitable = [
        name for name in attacks if name == "all" or not why_unsuited(name, task, has_gradients)
    ]
    _require_an_attack(suitable, attacks, architecture)


def _require_an_attack(suitable: Sequence[str], given: Sequence[str], model: str) -> None:
    if set(suitable) <= {"contradiction"}:
        raise InputError(
            f"No attack that you named ({listing(given) or 'none'}) can test {model}: fgsm and pgd "
            "need a network that classifies, other attacks suit only classifiers or only taggers, "
            "and contradiction is never counted. Add one such as typo."
        )


@dataclass
class Assessor:
    """Scores the versions of a model on the same test rows, under the same attacks."""

    test: Dataset
    rows: int
    """How many of the test rows are attacked."""
    attacks: Sequence[str] | None
    """None is the default audit, and an empty list is no audit."""
    options: AuditOptions
    folder: Path | None = None
    """Where each version's audit is saved, under its name."""
    progress: Progress = silent
    balanced: bool = False
    """Whether each class has as many attacked rows, in place of its share of the test rows."""
    from_class: str | None = None
    """The only class whose rows are attacked."""
    milliseconds: dict[str, float] = field(default_factory=dict)
    """Each version's time for one clean text."""
    audits: dict[str, Audit] = field(default_factory=dict)
    """The audits so far, by the name of the version."""
    _audit_cap: int | None = None

    def compare(
        self,
        title: str,
        standard: Model,
        defended: Model,
        guarded_standard: Model | None,
        training_time_ratio: float | None,
        *,
        retrained: bool = True,
    ) -> DefenseComparison:
        """Score the standard model, and the hardened one with and without its guard.

        The guard's control is scored too: the standard model with a plain confidence threshold
        that sends as many clean texts to review.
        """
        hardening = hardening_of(task_of(standard))
        false_label_gains = self._false_label_gains(standard, defended)
        versions = {"standard": self.score("standard", standard)}
        if retrained:
            versions["hardened"] = self.score("hardened", defended.unwrap())
        if defended.guarded:
            versions["guarded"] = self.score("guarded", defended)
            review_rate = versions["guarded"].review_rate or 0
            control = hardening.control(standard, self.test.inputs, review_rate)
            if control:
                versions["threshold"] = self.score("threshold", control)
        return DefenseComparison(
            title=title,
            versions=versions,
            tests=paired_tests(versions),
            gains=gains(versions) + false_label_gains,
            milliseconds=self.milliseconds,
            guard=self.guard_figures(defended, guarded_standard),
            training_time_ratio=training_time_ratio,
            meaning_of_right=hardening.meaning_of_right,
        )

    def _false_label_gains(self, standard: Model, defended: Model) -> list[Gain]:
        """The gain on as many clean rows as were attacked, if the task has false labels."""
        hardening = hardening_of(task_of(standard))
        rows = self._proportional_rows()
        before = hardening.rows_with_false_labels(standard, rows, self.from_class)
        after = hardening.rows_with_false_labels(defended, rows, self.from_class)
        if before is None or after is None:
            return []
        return [false_label_gain(before, after)]

    def score(self, name: str, model: Model) -> Scorecard:
        """One version's figures. Every attack is fresh, and sees all of this model."""

        def progress(stage: str, done: int, total: int) -> None:
            self.progress(f"{name}: {stage}", done, total)

        clean = clean_scorecard(self._timed_prediction(name, model, progress))
        if self.attacks is not None and not self.attacks:
            return clean
        self.audits[name] = audit(
            model,
            self._attacked_rows(),
            attacks=self._suitable_attacks(model),
            out=self.folder / name if self.folder else None,
            progress=progress,
            from_class=self.from_class,
            skip_broken=False,
            max_total_queries=self._share_of_cap(),
            **self.options,
        )
        return attacked_scorecard(clean, self.audits[name], FAMILIES)

    def _timed_prediction(self, name: str, model: Model, progress: Progress) -> Prediction:
        """The clean test rows are new to a guard, so its caches do not flatter its time."""
        model.answer(self.test.inputs[:1])  # the first call may load something
        start = time.perf_counter()
        prediction = predict(model, self.test, progress=progress)
        self.milliseconds[name] = 1000 * (time.perf_counter() - start) / len(self.test.examples)
        return prediction

    def _share_of_cap(self) -> int | None:
        """Under a cap, each audit has the same number of queries, which are counted beforehand."""
        meter = run_meter()
        if meter.cap is None:
            return None
        self._audit_cap = self._audit_cap or max(int(meter.left) // _CAP_SHARES, 1)
        meter.spend(self._audit_cap)
        return self._audit_cap

    def _attacked_rows(self) -> Dataset:
        """The other test rows go along, so that attacks know each class's texts and share."""
        if not self.balanced:
            return self._proportional_rows()
        chosen = balanced_sample(of_class(self.test, self.from_class), self.rows)
        numbers = {example.row for example in chosen.examples}
        spare = tuple(example for example in self.test.examples if example.row not in numbers)
        return replace(chosen, spare=spare)

    def _proportional_rows(self) -> Dataset:
        return sample(self.test, self.rows, None, 0, task_of(self.test).strata(self.test))

    def _suitable_attacks(self, model: Model) -> list[str] | None:
        if self.attacks is None:
            return None
        victim = Victim(model)
        suitable = [name for name in self.attacks if name == "all" or not why_not(name, victim)]
        _require_an_attack(suitable, self.attacks, model.name)
        return suitable

    def guard_figures(self, model: Model, guarded_standard: Model | None) -> GuardFigures | None:
        """What the model's guard costs and detects, if it has one that scores texts.

        Call it after `score`, whose successes are the attacks to detect. Those on the standard
        model are given to `guarded_standard`, which is that model behind a guard of its own.
        """
        hardening = hardening_of(task_of(model))
        detector = hardening.detector(model)
        if detector is None:
            return None
        detectors = {"hardened": detector, "guarded": detector}
        standard_detector = hardening.detector(guarded_standard) if guarded_standard else None
        if standard_detector:
            detectors["standard"] = standard_detector
        clean = sample(self.test, _CLEAN_ROWS, None, 0).inputs
        successes = {name: self._successes(each) for name, each in self.audits.items()}
        detections = {
            name: measure_detection(each, clean, successes[name])
            for name, each in detectors.items()
            if successes.get(name)
        }
        plotted = {"clean": clean, "attacked": successes.get("hardened", [])}
        return GuardFigures(
            radius_threshold=detector.review_thresholds.radius,
            prediction_time_ratio=prediction_time_ratio(model, detector, clean),
            detection=detections,
            points={name: _points(detector, texts) for name, texts in plotted.items() if texts},
        )

    def _successes(self, audited: Audit) -> list[Text]:
        """The attacked texts to detect, each with the other field of its pair."""
        inputs = {example.row: example.input for example in self.test.examples}
        successes = hardening_of(task_of(audited)).successful_texts(audited)
        return [inputs[row].with_text(text) for row, text in successes]


def _points(detector: Detector, texts: Sequence[Text]) -> list[tuple[float, float]]:
    points = detector.consensus_and_radius(texts[:_PLOTTED_TEXTS]).round(4)
    return [(consensus, radius) for consensus, radius in points.tolist()]
