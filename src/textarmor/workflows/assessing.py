"""Auditing each version of a hardened model in the same way, and measuring its guard."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from textarmor.armor.guard import ConfidenceGate, GuardedModel
from textarmor.attacks.catalogue import FAMILIES, why_not
from textarmor.attacks.goals import CONFIDENT
from textarmor.attacks.victim import Victim
from textarmor.core.audit import AuditResult
from textarmor.core.dataset import Dataset
from textarmor.core.hardening import Detection, Duel, GuardFigures, Scorecard
from textarmor.core.model import Model
from textarmor.core.progress import Progress, silent
from textarmor.data.reading import sample
from textarmor.metrics.detection import detection
from textarmor.metrics.scorecards import paired_tests, scorecard
from textarmor.workflows.audit import audit
from textarmor.workflows.predict import predict

_CLEAN_ROWS = 1000
_POINTS = 300


@dataclass
class Assessor:
    test: Dataset
    rows: int
    attacks: Sequence[str]
    limits: Mapping[str, Any]
    """More keywords of `audit`."""
    folder: Path | None = None
    progress: Progress = silent
    audits: dict[str, Any] = field(default_factory=dict)

    def duel(
        self, title: str, standard: Any, hardened: Any, twin: Any, training_time_ratio: float | None
    ) -> Duel:
        """Every version of a hardened model. `twin` is the standard one behind a guard, if any."""
        versions, figures = {"standard": self.score("standard", standard)}, None
        versions["hardened"] = self.score("hardened", getattr(hardened, "bare", hardened))
        if hardened.guarded:
            versions["guarded"] = self.score("guarded", hardened)
        if isinstance(hardened, GuardedModel):
            control = ConfidenceGate(
                standard, self.test.texts, versions["guarded"].review_rate or 0
            )
            versions["threshold"] = self.score("threshold", control)
            figures = self.guard_figures(hardened, twin)
        return Duel(
            title=title,
            versions=versions,
            tests=paired_tests(versions),
            guard=figures,
            training_time_ratio=training_time_ratio,
        )

    def score(self, name: str, model: Any) -> Scorecard:
        """Every attack is fresh, and sees all of the model that it is run on."""

        def progress(stage: str, done: int, total: int) -> None:
            self.progress(f"{name}: {stage}", done, total)

        victim = Victim(model)
        if attacks := [a for a in self.attacks if a == "all" or not why_not(a, victim)]:
            rows, out = sample(self.test, self.rows, None, 0), self.folder and self.folder / name
            self.audits[name] = audit(
                model, rows, attacks=attacks, **self.limits, out=out, progress=progress
            )
        return scorecard(
            predict(model, self.test, progress=progress), self.audits.get(name), FAMILIES
        )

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


def _seconds(model: Model, texts: Sequence[str]) -> float:
    """The best of up to three runs, each as on texts that are new to it."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 5:
        if isinstance(model, GuardedModel):
            model.sanitiser.readings.cache_clear()
        start = time.perf_counter()
        model.predict(texts)
        times.append(time.perf_counter() - start)
    return min(times)
