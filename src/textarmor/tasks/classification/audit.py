"""A classifier's audit: what its rows add up to."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import cast

import numpy as np

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.pages.result import DataInfo
from textarmor.tasks.audit import AttackedRows, AuditEvidence
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.calibration import calibration
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.metrics import class_indices, classification
from textarmor.tasks.classification.model import ClassAnswer, Classifier, Predictions
from textarmor.tasks.classification.relabelling import best_order, clear_gain
from textarmor.tasks.classification.robustness import attack_figures, breakdown, by_budget, outcomes
from textarmor.tasks.model import ModelInfo


def check_numbering(data: Dataset, clean: Predictions, truth: Ints, names: Sequence[str]) -> None:
    """With the labels misread, an audit would attack the wrong rows, and pass any later model."""
    order = best_order(truth, clean.decisions, len(names))
    before, after = clean.decisions == truth, clean.decisions == order[truth]
    if len({*clean.decisions[after]}) > 1 and clear_gain(before, after):
        raise InputError(
            f"The labels of {data.name} are numbers. In the model's order it gets "
            f"{before.mean():.0%} right, and in another "
            f"{after.mean():.0%}. Say what 0, 1 and so on mean, "
            f"such as with --labels {','.join(names[i] for i in order[:12])}."
        )


def _is_constant(clean: Predictions, rows: Sequence[AttackRow]) -> bool:
    """The same probabilities for several texts, which no attack could move either."""
    several = len(clean.decisions) > 1 or any(row.queries for row in rows)
    same = np.ptp(clean.probabilities, axis=0).max() < 1e-6
    moved = any(abs(row.strongest.confidence - clean.confidence[0]) > 1e-6 for row in rows)
    return bool(several and same and not moved and all(row.status != "success" for row in rows))


def audit_result(evidence: AuditEvidence[Classifier, ClassAnswer]) -> AuditResult:
    """The figures of each attack, of the worst case and of each budget."""
    model = evidence.model
    data = evidence.data
    max_edits = evidence.settings.max_edits
    clean = Predictions.stacked(evidence.clean)
    truth = class_indices(data.labels, model.labels)
    confidence = dict(zip((e.row for e in data.examples), clean.confidence.tolist(), strict=True))

    counted = cast(list[AttackRow], evidence.counted)
    within = [row for row in counted if evidence.attacks[row.attack].budgeted]
    worst = breakdown(counted, max_edits)
    weakest = min(worst.per_class, key=lambda c: worst.per_class[c].robust_accuracy_lower_bound)
    could_vary = not evidence.labels_only or len(set(data.labels)) > 1
    budgets = by_budget(counted, evidence.settings.budgets, _families(evidence.attacks))
    rdrs = [
        f.rdr for budget in budgets.values() for f in budget.families.values() if f.rdr is not None
    ]
    return AuditResult(
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=evidence.settings,
        weakest_class=weakest,
        constant_model=could_vary and _is_constant(clean, counted),
        labels_only=evidence.labels_only,
        clean=classification(truth, clean, model.labels),
        clean_calibration=calibration(clean.confidence, clean.decisions == truth),
        attacks={
            name: attack_figures(cast(list[AttackRow], own.rows), own.effort, confidence, max_edits)
            for name, own in evidence.attacks.items()
        },
        worst_case=worst,
        worst_case_within_budget=breakdown(within, max_edits, False) if within else None,
        budgets=budgets,
        mean_rdr=fmean(rdrs) if rdrs else None,
        outcomes=outcomes(counted) if model.guarded else None,
        rows=cast(list[AttackRow], evidence.rows),
    )


def _families(attacks: Mapping[str, AttackedRows]) -> dict[str, list[str]]:
    """The names of the attacks that ran, under the paper's families."""
    families = sorted({own.family for own in attacks.values() if own.family})
    return {
        family: [name for name, own in attacks.items() if own.family == family]
        for family in families
    }
