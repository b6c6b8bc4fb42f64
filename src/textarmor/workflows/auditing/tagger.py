"""A tagger's audit, from its clean entities to the result."""

from typing import Any

from textarmor.core.entities import EntityAttackFigures, EntityAuditResult, TaggedRow
from textarmor.core.errors import InputError
from textarmor.core.replies import replies
from textarmor.core.tagger import Tagger
from textarmor.metrics.entities import entity_robustness, recognition
from textarmor.metrics.robustness import fates
from textarmor.workflows.auditing.run import AuditRun, counted_rows
from textarmor.workflows.predict import tag_all
from textarmor.workflows.resuming import check_fingerprint


def audit_tagger(run: AuditRun, model: Tagger, common: dict[str, Any]) -> EntityAuditResult:
    if not any(example.entities for example in run.data.examples):
        raise InputError(f"The rows of {run.data.name} have no entities to attack.")
    answers = tag_all(model, run.data.texts, run.progress)
    check_fingerprint(run.output, replies(answers))
    clean = recognition(
        [(e.entities or (), a.entities) for e, a in zip(run.data.examples, answers, strict=True)]
    )
    found, figures = run.attack_all(answers), {}
    for name, (rows, spent) in found.items():
        lost = entity_robustness(rows, clean)
        intervals = spent.intervals | lost.intervals
        figures[name] = EntityAttackFigures.model_validate(
            {**dict(spent), **dict(lost), "intervals": intervals}
        )
    counted = counted_rows(found)
    worst = entity_robustness(counted, clean)
    # For the gate, a text that no attack resolved has lost all its right entities.
    unresolved = {fate.first.row for fate in fates(counted) if fate.unresolved}
    emptied = [_without_right_entities(row) for row in counted if row.row in unresolved]
    types = entity_robustness([*counted, *emptied], clean).attacked.per_class
    bounds = {name: scores.f1 or 0.0 for name, scores in types.items() if scores.entities}
    return EntityAuditResult(
        **common,
        weakest_class=min(bounds, key=bounds.__getitem__),
        answers_by_chance=run.chance.found,
        gate=run.gate(min(bounds.values()), counted),
        clean=clean,
        attacks=figures,
        worst_case=worst,
        rows=[row for rows, _ in found.values() for row in rows],
    )


def _without_right_entities(row: TaggedRow) -> TaggedRow:
    """Its wrong entities stay, since dropping them would raise the precision."""
    wrong = [found for found in row.strongest.prediction if found not in row.strongest.label]
    strongest = row.strongest.model_copy(update={"prediction": wrong})
    return row.model_copy(update={"strongest": strongest})
