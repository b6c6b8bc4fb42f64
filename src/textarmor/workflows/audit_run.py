"""One audit, from the clean predictions to the result."""

import time
from collections.abc import Sequence

import numpy as np

from textarmor.attacks.engine import Engine
from textarmor.attacks.recipe import Attack, Limits
from textarmor.attacks.victim import Answer, Victim, answers
from textarmor.core.audit import AttackRow, AuditResult, AuditSettings, Gate
from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError
from textarmor.core.model import Model, Predictions
from textarmor.core.progress import Progress
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.language.judge import load_judge
from textarmor.language.similarity import load_similarity
from textarmor.metrics.calibration import calibration
from textarmor.metrics.classification import class_indices, classification
from textarmor.metrics.robustness import attack_figures, breakdown
from textarmor.report.verdict import audit_notes, audit_verdict
from textarmor.runtime.device import pick_device
from textarmor.store.folder import Output
from textarmor.workflows.predict import predict_all
from textarmor.workflows.witness import check_same_model, require_same

DEFAULT_SIMILARITY = 0.85
_REPLAYED = 200  # saved attacks that a resumed run gives to the model again
_MEASURE_STEP = 64


class AuditRun:
    def __init__(
        self,
        model: Model,
        data: Dataset,
        settings: AuditSettings,
        output: Output,
        progress: Progress,
    ) -> None:
        self.model, self.data, self.settings = model, data, settings
        self.output, self.progress = output, progress
        self.device = pick_device(settings.device)
        self.chosen = {
            example.row
            for example in data.examples
            if settings.from_class in (None, example.label)
            and example.label != settings.target_class
        }
        if not self.chosen:
            raise InputError("No row is left to attack: check --from-class and --target-class.")
        target = settings.target_class
        self.engine = Engine(
            Victim(model),
            load_similarity(self.device),
            None if target is None else model.labels.index(target),
            settings.seed,
        )

    def result(self, attacks: Sequence[Attack]) -> AuditResult:
        model, data, settings = self.model, self.data, self.settings
        if not all(attack.character_level for attack in attacks):
            load_judge(self.device)  # a failed download should come before the long work
        clean = predict_all(model, data.texts, self.progress)
        check_same_model(self.output, clean.probabilities)
        cases = [
            c for c in zip(data.examples, answers(clean), strict=True) if c[0].row in self.chosen
        ]
        confidence = {example.row: float(a.probabilities[a.decision]) for example, a in cases}
        rows, figures = [], {}
        for attack in attacks:
            limits = self._limits(attack)
            found, seconds = self._attack(attack, limits, cases)
            found = self._measure(attack, found)
            rows += found
            figures[attack.name] = attack_figures(
                found,
                confidence,
                max_edits=limits.max_edits,
                min_similarity=limits.min_similarity,
                seconds=seconds,
            )
        worst = breakdown(rows, settings.max_edits)
        weakest = min(worst.per_class, key=lambda c: worst.per_class[c].robust_accuracy_lower_bound)
        constant = _is_constant(clean, rows)
        gate = None
        if settings.fail_under is not None:
            value = 0.0 if constant else worst.per_class[weakest].robust_accuracy_lower_bound
            passed = value >= settings.fail_under
            gate = Gate(fail_under=settings.fail_under, robust_accuracy=value, passed=passed)
        truth = class_indices(data.labels, model.labels)
        result = AuditResult(
            verdict="",
            weakest_class=weakest,
            constant_model=constant,
            gate=gate,
            model=ModelInfo.of(model),
            data=DataInfo.of(data),
            settings=settings,
            clean=classification(truth, clean, model.labels),
            clean_calibration=calibration(clean.confidence, clean.decisions == truth),
            attacks=figures,
            worst_case=worst,
            rows=rows,
        )
        notes = [*model.notes, *audit_notes(result)]
        return result.model_copy(update={"verdict": audit_verdict(result), "notes": notes})

    def _limits(self, attack: Attack) -> Limits:
        settings = self.settings
        usual = 0.0 if attack.character_level else DEFAULT_SIMILARITY
        similarity = usual if settings.min_similarity is None else settings.min_similarity
        return Limits(settings.max_edits, similarity, settings.max_queries, settings.language_rules)

    def _attack(
        self, attack: Attack, limits: Limits, cases: Sequence[tuple[Example, Answer]]
    ) -> tuple[list[AttackRow], float]:
        """Every row is saved as it finishes, with the time since the one before."""
        journal = self.output.journal(attack.name)
        saved = journal.recover()
        rows = {record["row"]["row"]: AttackRow(**record["row"]) for record in saved}
        seconds = sum(record["seconds"] for record in saved)
        self._replay([r for r in rows.values() if r.status == "success"])
        self.progress(attack.name, len(rows), len(cases))
        last = time.perf_counter()
        for row in self.engine.run(attack, limits, [c for c in cases if c[0].row not in rows]):
            elapsed = (now := time.perf_counter()) - last
            rows[row.row], seconds, last = row, seconds + elapsed, now
            if row.status != "error":  # the next run tries those again
                journal.append({"seconds": elapsed, "row": row.model_dump()})
            self.progress(attack.name, len(rows), len(cases))
        return [rows[example.row] for example, _ in cases], seconds

    def _replay(self, saved: list[AttackRow]) -> None:
        """A model that was hardened since may differ from the saved one only on attacked texts."""
        if saved := saved[:_REPLAYED]:
            fresh = self.model.predict([str(row.adversarial) for row in saved]).probabilities
            decided = class_indices([row.prediction for row in saved], self.model.labels)
            before = np.array([row.confidence for row in saved])
            require_same(self.output, before, fresh[np.arange(len(saved)), decided])

    def _measure(self, attack: Attack, rows: list[AttackRow]) -> list[AttackRow]:
        """Give each success its similarity and the judge's opinion."""
        successes = [row for row in rows if row.status == "success"]
        measured = {}
        for start in range(0, len(successes), _MEASURE_STEP):
            self.progress(f"{attack.name}: meaning", start, len(successes))
            part = successes[start : start + _MEASURE_STEP]
            unknown = [row for row in part if row.similarity is None]
            cosines = iter(self.engine.encoder.between([(r.text, r.candidate) for r in unknown]))
            kept: Sequence[bool | None] = [None] * len(part)
            if not attack.character_level:
                kept = load_judge(self.device).keeps_meaning([(r.text, r.candidate) for r in part])
            for row, opinion in zip(part, kept, strict=True):
                cosine = next(cosines) if row.similarity is None else row.similarity
                measured[row.row] = row.model_copy(
                    update={"similarity": cosine, "meaning_kept": opinion}
                )
        self.progress(f"{attack.name}: meaning", len(successes), len(successes))
        return [measured.get(row.row, row) for row in rows]


def _is_constant(clean: Predictions, rows: Sequence[AttackRow]) -> bool:
    """The same probabilities for several texts, which no attack could move either."""
    several = len(clean.decisions) > 1 or any(row.queries for row in rows)
    same = np.ptp(clean.probabilities, axis=0).max() < 1e-6
    moved = any(abs(row.strongest.confidence - clean.confidence[0]) > 1e-6 for row in rows)
    return bool(several and same and not moved and all(row.status != "success" for row in rows))
