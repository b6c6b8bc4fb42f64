"""A classifier's audit: what its rows add up to."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.pages.result import DataInfo
from textarmor.tasks.audit import AuditEvidence
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.calibration import calibration
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.metrics import class_indices, classification
from textarmor.tasks.classification.model import ClassAnswer, Classifier, Predictions
from textarmor.tasks.classification.relabelling import best_order, clear_gain
from textarmor.tasks.classification.robustness import attack_figures, class_breakdown
from textarmor.tasks.constancy import SAME_PROBABILITY, labels_differ, never_varies
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.robustness import (
    Budget,
    by_budget,
    guard_outcomes,
    weakest_class,
)


def check_numbering(data: Dataset, clean: Predictions, names: Sequence[str]) -> None:
    """Refuse numbered labels that fit the model much better in another order.

    With the labels misread, an audit would attack the wrong rows, and pass any later model.
    """
    truth = class_indices(data.labels, names)
    order = best_order(truth, clean.decisions, len(names))
    right = clean.decisions == truth
    right_if_reordered = clean.decisions == order[truth]
    several_classes = len(set(clean.decisions[right_if_reordered])) > 1
    if several_classes and clear_gain(right, right_if_reordered):
        suggestion = ",".join(names[i] for i in order[:12])
        raise InputError(
            f"The labels of {data.name} are numbers. In the model's order it gets "
            f"{right.mean():.0%} right, and in another {right_if_reordered.mean():.0%}. "
            f"Say what 0, 1 and so on mean, such as with --labels {suggestion}."
        )


def audit_result(evidence: AuditEvidence[Classifier, ClassAnswer, AttackRow]) -> AuditResult:
    """The figures of each attack, of the worst case and of each budget."""
    model = evidence.model
    data = evidence.data
    max_edits = evidence.settings.max_edits
    clean = Predictions.stacked(evidence.clean)
    truth = class_indices(data.labels, model.labels)
    row_numbers = [example.row for example in data.examples]
    confidence = dict(zip(row_numbers, clean.confidence.tolist(), strict=True))

    worst = class_breakdown(evidence.counted, max_edits)
    budgeted = evidence.budgeted
    within_budget = class_breakdown(budgeted, max_edits, free=False) if budgeted else None
    budgets = by_budget(evidence.counted, evidence.settings.budgets, evidence.families)
    unvaried = not _was_moved(clean, evidence.counted) and never_varies(evidence)
    return AuditResult(
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=evidence.settings,
        weakest_class=weakest_class(worst),
        constant_model=unvaried and labels_differ(data),
        unvaried=unvaried,
        labels_only=evidence.labels_only,
        clean=classification(truth, clean, model.labels),
        clean_calibration=calibration(clean.confidence, clean.right(truth)),
        attacks={
            name: attack_figures(attack, confidence, max_edits)
            for name, attack in evidence.attacks.items()
        },
        worst_case=worst,
        worst_case_within_budget=within_budget,
        budgets=budgets,
        mean_rdr=_mean_rdr(budgets),
        outcomes=guard_outcomes(evidence.counted) if model.guarded else None,
        rows=evidence.rows,
    )


def _was_moved(clean: Predictions, rows: Sequence[AttackRow]) -> bool:
    """Whether some attack got another answer than the first clean text did."""
    confidence = clean.confidence[0]
    moved = any(abs(row.strongest.confidence - confidence) > SAME_PROBABILITY for row in rows)
    return moved or any(row.status == "success" for row in rows)


def _mean_rdr(budgets: Mapping[int, Budget]) -> float | None:
    families = [figures for budget in budgets.values() for figures in budget.families.values()]
    measured = [figures.rdr for figures in families if figures.rdr is not None]
    return fmean(measured) if measured else None
