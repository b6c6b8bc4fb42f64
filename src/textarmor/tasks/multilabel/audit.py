"""A multi-label model's audit: what its rows add up to."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.errors import InputError
from textarmor.pages.result import DataInfo
from textarmor.tasks.audit import AttackedRows, AuditEvidence
from textarmor.tasks.constancy import SAME_PROBABILITY, labels_differ, never_varies
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.multilabel.audit_result import (
    LabelAttackFigures,
    LabelBreakdown,
    MultiLabelAuditResult,
)
from textarmor.tasks.multilabel.evidence import MultiLabelRow
from textarmor.tasks.multilabel.metrics import LabelScores, label_scores
from textarmor.tasks.multilabel.model import LabelAnswer, MultiLabelModel
from textarmor.tasks.outcomes import by_row, row_outcomes
from textarmor.tasks.robustness import (
    Breakdown,
    breakdown,
    by_budget,
    class_outcomes,
    guard_outcomes,
    weakest_class,
)
from textarmor.tasks.scopes import in_sample

type Evidence = AuditEvidence[MultiLabelModel, LabelAnswer, MultiLabelRow]


def multilabel_audit_result(evidence: Evidence) -> MultiLabelAuditResult:
    """The figures of each attack, of the worst case and of each budget."""
    counted = _attackable(evidence.counted)
    if not counted:
        raise InputError(
            f"No row of {evidence.data.name} has a label to hide or lacks the one to add. "
            "Check --label-column, --from-class and --target-class."
        )
    max_edits = evidence.settings.max_edits
    worst = _with_label_scores(counted, evidence)
    budgeted = _attackable(evidence.budgeted)
    unvaried = not _was_moved(evidence) and never_varies(evidence)
    return MultiLabelAuditResult(
        model=ModelInfo.of(evidence.model),
        data=DataInfo.of(evidence.data),
        settings=evidence.settings,
        weakest_class=weakest_class(worst),
        constant_model=unvaried and labels_differ(evidence.data),
        unvaried=unvaried,
        labels_only=evidence.labels_only,
        clean=_scores_after([], evidence),
        attacks={name: _attack_figures(each, evidence) for name, each in evidence.attacks.items()},
        worst_case=worst,
        worst_case_within_budget=_accuracy(budgeted, max_edits, free=False) if budgeted else None,
        budgets=by_budget(counted, evidence.settings.budgets, evidence.families),
        outcomes=guard_outcomes(counted) if evidence.model.guarded else None,
        rows=evidence.rows,
    )


def _attackable(rows: Sequence[MultiLabelRow]) -> list[MultiLabelRow]:
    """A text with nothing to hide cannot be broken, and would only flatter the accuracy."""
    return [row for row in rows if row.attackable]


def _accuracy(rows: Sequence[MultiLabelRow], max_edits: int, *, free: bool = True) -> Breakdown:
    """Accuracy under attack. A row with several labels is counted under each."""
    outcomes = row_outcomes(rows, free=free)
    return breakdown(outcomes, class_outcomes(outcomes), max_edits)


def _with_label_scores(rows: Sequence[MultiLabelRow], evidence: Evidence) -> LabelBreakdown:
    tested = any(outcome.tested for outcome in row_outcomes(rows))
    return LabelBreakdown(
        **dict(_accuracy(rows, evidence.settings.max_edits)),
        attacked=_scores_after(rows, evidence) if tested else None,
    )


def _attack_figures(attack: AttackedRows[MultiLabelRow], evidence: Evidence) -> LabelAttackFigures:
    damage = _with_label_scores(_attackable(in_sample(attack.rows)), evidence.of_sample())
    intervals = damage.intervals | attack.effort.intervals
    fields = {**dict(damage), **dict(attack.effort), "intervals": intervals}
    return LabelAttackFigures.model_validate(fields)


def _scores_after(rows: Sequence[MultiLabelRow], evidence: Evidence) -> LabelScores:
    """The figures of all the data, with each text under the worst of its attacks among `rows`."""
    labels = evidence.model.labels
    examples = evidence.data.examples
    answered = zip(examples, evidence.clean, strict=True)
    given = {example.row: answer.named(labels) for example, answer in answered}
    for attempts in by_row(rows):
        worst = max(attempts, key=_harm)
        given[worst.row] = worst.attacked_labels
    truth = [example.label for example in examples]
    return label_scores(truth, list(given.values()), evidence.data.class_order or labels)


def _harm(row: MultiLabelRow) -> tuple[bool, int, int]:
    """A success comes first, then the true labels that are missed, then the false ones."""
    truth = set(row.label)
    given = set(row.attacked_labels)
    return row.status == "success", len(truth - given), len(given - truth)


def _was_moved(evidence: Evidence) -> bool:
    """Whether some attack got another answer than the first clean text did."""
    rows = evidence.counted
    gaps = np.array([row.strongest.probabilities for row in rows]) - evidence.clean[0].probabilities
    return bool(abs(gaps).max() > SAME_PROBABILITY) or any(r.status == "success" for r in rows)
