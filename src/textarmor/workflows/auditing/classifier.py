"""A classifier's audit, from its clean predictions to the result."""

from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any

import numpy as np

from textarmor.attacks.catalogue import FAMILIES
from textarmor.attacks.goals import answers
from textarmor.core.attempts import AttackRow
from textarmor.core.audit import AuditResult, Focus
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.model import Ints, Model, Predictions
from textarmor.core.replies import replies
from textarmor.explanations.focus import Focuser, stability
from textarmor.metrics.calibration import calibration
from textarmor.metrics.classification import class_indices, classification
from textarmor.metrics.relabelling import best_order, clear_gain
from textarmor.metrics.robustness import attack_figures, breakdown, by_budget, outcomes
from textarmor.models.network import NetworkModel
from textarmor.workflows.auditing.run import AuditRun, counted_rows
from textarmor.workflows.predict import predict_all
from textarmor.workflows.resuming import check_fingerprint

_FOCUS_ROWS = 40  # for each attack


def audit_classifier(run: AuditRun, model: Model, common: dict[str, Any]) -> AuditResult:
    data, settings, victim = run.data, run.settings, run.victim
    clean = seen = predict_all(model, data.texts, run.progress)
    truth = class_indices(data.labels, model.labels)
    if data.guessed:
        _check_numbering(data, clean, truth, model.labels)
    if victim.transfers and isinstance(victim.searched, Model):
        seen = victim.searched.predict(data.texts[:200])
    check_fingerprint(run.output, replies(clean) + replies(seen))
    victim.labels_only = bool(np.isin(seen.probabilities, (0, 1)).all()) and not victim.white_box

    found = run.attack_all(list(answers(clean)))
    focus = _add_focus(run, model, [rows for rows, _ in found.values()])
    confidence = dict(zip((e.row for e in data.examples), clean.confidence.tolist(), strict=True))
    counted = counted_rows(found)
    budgeted = {attack.name for attack in run.attacks if attack.budgeted}
    within = [row for row in counted if row.attack in budgeted]
    worst = breakdown(counted, settings.max_edits)
    weakest = min(worst.per_class, key=lambda c: worst.per_class[c].robust_accuracy_lower_bound)
    constant = _is_constant(clean, counted) and (not victim.labels_only or len({*data.labels}) > 1)
    held = 0.0 if constant else worst.per_class[weakest].robust_accuracy_lower_bound
    budgets = by_budget(counted, settings.budgets, FAMILIES)
    rdrs = [
        f.rdr for budget in budgets.values() for f in budget.families.values() if f.rdr is not None
    ]
    return AuditResult(
        **common,
        weakest_class=weakest,
        constant_model=constant,
        labels_only=victim.labels_only,
        answers_by_chance=run.chance.found,
        gate=run.gate(held, counted, constant),
        clean=classification(truth, clean, model.labels),
        clean_calibration=calibration(clean.confidence, clean.decisions == truth),
        attacks={
            name: attack_figures(rows, spent, confidence, settings.max_edits)
            for name, (rows, spent) in found.items()
        },
        worst_case=worst,
        worst_case_within_budget=breakdown(within, settings.max_edits, False) if within else None,
        budgets=budgets,
        mean_rdr=fmean(rdrs) if rdrs else None,
        outcomes=outcomes(counted) if model.guarded else None,
        focus=focus,
        rows=[row for rows, _ in found.values() for row in rows],
    )


def _check_numbering(data: Dataset, clean: Predictions, truth: Ints, names: Sequence[str]) -> None:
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


def _add_focus(run: AuditRun, model: Model, attacks: Sequence[list[AttackRow]]) -> list[Focus]:
    """Gives some rows of each attack their stability, and returns the maps of its first success."""
    shown: list[Focus] = []
    if not isinstance(network := getattr(model, "bare", model), NetworkModel):
        return shown
    focuser = Focuser(network)
    for step, rows in enumerate(attacks):
        run.progress("focus", step, len(attacks))
        edited = [i for i, row in enumerate(rows) if row.strongest.edits]
        chosen = edited[:: -(-len(edited) // _FOCUS_ROWS) or 1]
        changes = [
            (r.text, r.strongest.candidate, model.labels.index(r.label))
            for r in map(rows.__getitem__, chosen)
        ]
        with suppress(InputError):  # a network without a last block has no maps
            for i, (before, after) in zip(chosen, focuser.maps(changes), strict=True):
                value = stability(before, after, rows[i].strongest.candidate)
                row = rows[i] = rows[i].model_copy(update={"focus_stability": value})
                first = not shown or shown[-1].attack != row.attack
                if first and row.status == "success" and value is not None:
                    maps = ([(*span, w) for span, w in side.items()] for side in (before, after))
                    shown.append(
                        Focus(
                            row=row.row,
                            attack=row.attack,
                            stability=value,
                            before=next(maps),
                            after=next(maps),
                        )
                    )
    return shown
