"""Auditing each version of a hardened model in the same way, and measuring its guard."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from textarmor.attacks.catalogue import FAMILIES, why_not, why_unsuited
from textarmor.attacks.victim import Victim
from textarmor.commands.audit.run import audit
from textarmor.commands.harden.detection import detection
from textarmor.commands.harden.gains import gains
from textarmor.commands.harden.result import DefenseComparison, Detection, GuardFigures, Scorecard
from textarmor.commands.harden.scorecards import paired_tests, scorecard
from textarmor.commands.predict.run import predict
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, listing
from textarmor.core.progress import Progress, silent
from textarmor.core.verdicts import REVIEW
from textarmor.data.reading import sample
from textarmor.defenses.guard import ConfidenceGate, GuardedModel
from textarmor.models.architectures.tfidf import TFIDF_MODELS
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.goal import CONFIDENT
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.tagging.audit import EntityAuditResult
from textarmor.tasks.tagging.model import Tagger
from textarmor.tasks.task import Task

_CLEAN_ROWS = 1000
_POINTS = 300
_ROWS_PER_CLASS = 50
_FEWEST_PER_CLASS = 10
_USUAL_MOST_ROWS = 200


def default_rows(test: Dataset) -> int:
    """50 rows of each class. With more than four classes, 200 in all, but at least 10 of each."""
    classes = len({example.stratum for example in test.examples})
    usual = min(_ROWS_PER_CLASS * classes, _USUAL_MOST_ROWS)
    return max(usual, _FEWEST_PER_CLASS * classes)


def balanced_sample(data: Dataset, rows: int) -> Dataset:
    """As many rows of each class. Where a class runs out, the others make up the number."""
    taken: Counter[str | None] = Counter()
    ranked = []
    for index in np.random.default_rng(0).permutation(len(data.examples)):
        example = data.examples[index]
        taken[example.stratum] += 1
        ranked.append((taken[example.stratum], example))
    chosen = (example for _, example in sorted(ranked)[:rows])
    return replace(data, examples=tuple(sorted(chosen)))


def check_attacks(attacks: Sequence[str], architecture: str, task: Task) -> None:
    """Refuses, before any training, a list with which no version could be attacked."""
    has_gradients = architecture not in TFIDF_MODELS
    fitting = [
        name for name in attacks if name == "all" or not why_unsuited(name, task, has_gradients)
    ]
    _require_an_attack(fitting, attacks, architecture)


def _require_an_attack(fitting: Sequence[str], given: Sequence[str], model: str) -> None:
    if set(fitting) <= {"contradiction"}:
        raise InputError(
            f"No attack that you named ({listing(given) or 'none'}) can test {model}: fgsm and pgd "
            "need a network that classifies, other attacks suit only classifiers or only taggers, "
            "and contradiction is never counted. Add one such as typo."
        )


@dataclass
class Assessor:
    test: Dataset
    rows: int
    attacks: Sequence[str] | None
    """None is the default audit, and an empty list is no audit."""
    limits: Mapping[str, Any]
    """More keywords of `audit`."""
    folder: Path | None = None
    progress: Progress = silent
    balanced: bool = False
    """Whether each class has as many attacked rows, in place of its share of the test rows."""
    audits: dict[str, Any] = field(default_factory=dict)

    def duel(
        self, title: str, standard: Any, hardened: Any, twin: Any, training_time_ratio: float | None
    ) -> DefenseComparison:
        """Every version of a hardened model. `twin` is the standard one behind a guard, if any."""
        versions, figures = {"standard": self.score("standard", standard)}, None
        versions["hardened"] = self.score("hardened", hardened.unwrap())
        if hardened.guarded:
            versions["guarded"] = self.score("guarded", hardened)
        if isinstance(hardened, GuardedModel):
            control = ConfidenceGate(
                standard, self.test.texts, versions["guarded"].review_rate or 0
            )
            versions["threshold"] = self.score("threshold", control)
            figures = self.guard_figures(hardened, twin)
        return DefenseComparison(
            title=title,
            versions=versions,
            tests=paired_tests(versions),
            gains=gains(versions),
            guard=figures,
            training_time_ratio=training_time_ratio,
        )

    def score(self, name: str, model: Any) -> Scorecard:
        """Every attack is fresh, and sees all of the model that it is run on."""

        def progress(stage: str, done: int, total: int) -> None:
            self.progress(f"{name}: {stage}", done, total)

        clean = predict(model, self.test, progress=progress)
        if self.attacks is not None and not self.attacks:
            return scorecard(clean, None, FAMILIES, ())
        if self.balanced:
            rows = balanced_sample(self.test, self.rows)
        else:
            rows = sample(self.test, self.rows, None, 0)
        out = self.folder and self.folder / name
        attacks = self._fitting_attacks(model)
        result = audit(model, rows, attacks=attacks, **self.limits, out=out, progress=progress)
        self.audits[name] = result
        return scorecard(clean, result, FAMILIES, _reviewed_rows(model, result))

    def _fitting_attacks(self, model: Model) -> list[str] | None:
        if self.attacks is None:
            return None
        victim = Victim(model)
        fitting = [name for name in self.attacks if name == "all" or not why_not(name, victim)]
        _require_an_attack(fitting, self.attacks, model.name)
        return fitting

    def guard_figures(self, guarded: GuardedModel, standard: GuardedModel | None) -> GuardFigures:
        """`standard` is the plainly trained model behind a guard of its own."""
        texts, found = sample(self.test, _CLEAN_ROWS, None, 0).texts, dict[str, Detection]()
        for name, model in (("hardened", guarded), ("guarded", guarded), ("standard", standard)):
            if model and (attacked := self._attacked(name)):
                both = [*texts, *attacked]
                scores, bare = model.suspicion(model.inspect(both)), model.bare.predict(both)
                found[name] = detection(scores, bare.confidence, len(texts), model.thresholds.alarm)
        points = {}
        for name, own in (("clean", texts), ("attacked", self._attacked("hardened"))):
            if own := own[:_POINTS]:
                _, consensus, radius = guarded.panel.opinions(own, False)
                points[name] = np.c_[consensus, radius].round(4).tolist()
        return GuardFigures(
            radius_threshold=guarded.thresholds.radius,
            prediction_time_ratio=_seconds(guarded, texts) / _seconds(guarded.bare, texts),
            detection=found,
            points=points,
        )

    def _attacked(self, name: str) -> list[str]:
        """The confident successes or, where the model is never that sure, all of them."""
        result = self.audits.get(name)
        rows = result.rows if isinstance(result, AuditResult) else []
        wins = [row.strongest for row in rows if row.status == "success"]
        return [win.text for win in [w for w in wins if w.confidence >= CONFIDENT] or wins]


def _reviewed_rows(model: Model, result: AuditResult | EntityAuditResult) -> set[int]:
    """The rows that a guard sent to review, as they were or at an attack's strongest."""
    if isinstance(result, AuditResult):
        counted = (row for row in result.rows if result.attacks[row.attack].counted)
        return {row.row for row in counted if "review" in (row.verdict, row.strongest.verdict)}
    if not (isinstance(model, Tagger) and model.guarded):
        return set()
    model.tokenised = True  # a tagger's rows hold no verdict, so it is asked again
    answers = model.tag([row.strongest.text for row in result.rows])
    return {
        row.row
        for row, answer in zip(result.rows, answers, strict=True)
        if row.status == "in_review" or answer.verdict == REVIEW
    }


def _seconds(model: Classifier, texts: Sequence[str]) -> float:
    """The best of up to three runs, each as on texts that are new to it."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 5:
        if isinstance(model, GuardedModel):
            model.sanitiser.readings.cache_clear()
        start = time.perf_counter()
        model.predict(texts)
        times.append(time.perf_counter() - start)
    return min(times)
