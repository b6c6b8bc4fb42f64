"""A tagger's audit: what its rows add up to, and how that reads."""

from collections.abc import Sequence
from typing import cast

from pydantic import Field, computed_field

from textarmor.pages.formats import bounds, count, number, percent
from textarmor.pages.result import DataInfo
from textarmor.pages.terminal import Summary, TerminalTable
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit, AuditEvidence, Damage, Standing, Standings
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.tagging.metrics import entity_robustness, recognition
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.results import (
    EntityAttackFigures,
    EntityRobustness,
    EntityScores,
    Recognition,
    TaggedRow,
)


class EntityAuditResult(Audit):
    """The result of `audit` for a tagger."""

    class_noun = "type"
    figure_noun = "F1"
    right_clause = "in which it finds an entity"

    task: str = Tagger.task
    clean: Recognition
    """The scores without any attack."""
    attacks: dict[str, EntityAttackFigures]
    """The figures of each attack."""
    worst_case: EntityRobustness
    """The figures with each text under its worst attack."""
    rows: list[TaggedRow] = Field(exclude=True, repr=False)
    """The evidence: one record for each attack on each row."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def robust_f1(self) -> float | None:
        """The F1 in the worst case."""
        return self.worst_case.robust_f1

    def standings(self, rows: Sequence[Attempt]) -> Standings:
        return _standings(cast(Sequence[TaggedRow], rows), self.clean)

    def damage(self, rows: Sequence[Attempt]) -> Damage:
        worst = entity_robustness(cast(Sequence[TaggedRow], rows), self.clean)
        relative_f1_drop = worst.rdr
        inconclusive = relative_f1_drop is None or worst.unresolved > worst.broken
        return Damage(
            largest_loss=max(relative_f1_drop or 0, worst.broken / max(worst.correct, 1)),
            broken=worst.broken,
            unresolved=worst.unresolved,
            inconclusive=inconclusive,
        )

    def why_unmeasured(self) -> str | None:
        if self.worst_case.robust_f1 is None:
            return (
                "No attack could be tried, "
                "so this audit says nothing about how easily it is fooled."
            )
        if not self.worst_case.correct:
            return "The model gets no entity right, so there was nothing to attack."
        return None

    def finding(self) -> str:
        worst = self.worst_case
        weakest = worst.attacked.per_class[self.weakest_class]
        finding = (
            f"Under all attacks together, F1 goes from {percent(self.clean.f1)} to "
            f"{percent(worst.robust_f1)} (95% interval {bounds(worst, 'robust_f1')}). "
            f"The weakest type is “{self.weakest_class}”, at {percent(weakest.f1)}."
        )
        if worst.unresolved:
            finding += f" For {count(worst.unresolved, 'text')} the attacks reached no conclusion."
        return finding

    def tables(self) -> Summary:
        lines = [
            [
                name,
                percent(figures.success_rate),
                percent(figures.robust_f1),
                number(figures.queries, 0),
                number(figures.seconds, 1),
            ]
            for name, figures in self.attacks.items()
        ]
        lines.append(["worst case", "", percent(self.robust_f1)])
        yield TerminalTable(["attack", "success", "robust F1", "queries", "seconds"], lines)


def entity_audit_result(evidence: AuditEvidence[Tagger, Tagging, TaggedRow]) -> EntityAuditResult:
    """The F1 under each attack, and in the worst case."""
    pairs = zip(evidence.data.examples, evidence.clean, strict=True)
    clean = recognition([(example.label, answer.entities) for example, answer in pairs])
    figures = {}
    for name, attack in evidence.attacks.items():
        damage = entity_robustness(attack.rows, clean)
        intervals = attack.effort.intervals | damage.intervals
        fields = {**dict(attack.effort), **dict(damage), "intervals": intervals}
        figures[name] = EntityAttackFigures.model_validate(fields)
    counted = evidence.counted
    types = _standings(counted, clean).per_class
    return EntityAuditResult(
        model=ModelInfo.of(evidence.model),
        data=DataInfo.of(evidence.data),
        settings=evidence.settings,
        weakest_class=min(types, key=lambda name: types[name].attacked),
        clean=clean,
        attacks=figures,
        worst_case=entity_robustness(counted, clean),
        rows=evidence.rows,
    )


def _standings(counted: Sequence[TaggedRow], clean: Recognition) -> Standings:
    """A pessimistic F1 for all entities, and for each type.

    A text is unresolved if its attacks reached no conclusion. It then loses all its right entities.
    """
    unresolved = {outcome.first.row for outcome in row_outcomes(counted) if outcome.unresolved}
    emptied = [_without_right_entities(row) for row in counted if row.row in unresolved]
    # Only each text's worst row is scored, so an emptied copy takes its original's place.
    attacked = entity_robustness([*counted, *emptied], clean).attacked

    def standing(before: EntityScores, after: EntityScores) -> Standing:
        return Standing(before.entities, before.f1 or 0.0, after.f1 or 0.0)

    per_class = {
        name: standing(clean.per_class[name], scores)
        for name, scores in attacked.per_class.items()
        if scores.entities
    }
    return Standings(standing(clean, attacked), per_class)


def _without_right_entities(row: TaggedRow) -> TaggedRow:
    """The row with only its wrong predictions. Dropping those too would raise the precision."""
    wrong = [entity for entity in row.strongest.prediction if entity not in row.strongest.label]
    strongest = row.strongest.model_copy(update={"prediction": wrong})
    return row.model_copy(update={"strongest": strongest})
