"""A tagger's audit: what its rows add up to, and how that reads."""

from collections.abc import Sequence
from typing import cast

from pydantic import Field, computed_field

from textarmor.pages.formats import bounds, count, number, percent
from textarmor.pages.result import DataInfo
from textarmor.pages.terminal import Summary, TerminalTable
from textarmor.tasks.audit import Audit, AuditEvidence, Damage
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.tagging.metrics import entity_robustness, recognition
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.results import (
    EntityAttackFigures,
    EntityRobustness,
    Recognition,
    TaggedRow,
)


class EntityAuditResult(Audit):
    """The result of `audit` for a tagger."""

    task: str = Tagger.task
    clean: Recognition
    attacks: dict[str, EntityAttackFigures]
    worst_case: EntityRobustness
    rows: list[TaggedRow] = Field(exclude=True, repr=False)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def robust_f1(self) -> float | None:
        return self.worst_case.robust_f1

    @property
    def weakest_figure(self) -> float:
        counted = [row for row in self.rows if self.attacks[row.attack].counted]
        return min(_lower_bounds(counted, self.clean).values(), default=0.0)

    @property
    def damage(self) -> Damage:
        worst = self.worst_case
        inconclusive = worst.rdr is None or worst.unresolved > worst.broken
        return Damage(worst.rdr or 0, worst.broken, worst.unresolved, inconclusive)

    def finding(self) -> str:
        worst, name = self.worst_case, self.weakest_class
        if worst.robust_f1 is None:
            return (
                "No attack could be tried, so this audit says nothing about "
                "how easily it is fooled."
            )
        verdict = (
            f"The attacks broke an entity in {worst.broken:,} of the "
            f"{count(worst.correct, 'text')} "
            f"where the model finds one: F1 goes from {percent(self.clean.f1)} to "
            f"{percent(worst.robust_f1)} (95% interval "
            f"{bounds(worst, 'robust_f1')}). The weakest type "
            f"is “{name}”, at {percent(worst.attacked.per_class[name].f1)}."
        )
        if worst.unresolved:
            verdict += f" For {count(worst.unresolved, 'text')} the attacks reached no conclusion."
        return verdict

    def tables(self) -> Summary:
        rows = [
            [
                name,
                percent(f.success_rate),
                percent(f.robust_f1),
                number(f.queries, 0),
                number(f.seconds, 1),
            ]
            for name, f in self.attacks.items()
        ]
        rows.append(["worst case", "", percent(self.robust_f1)])
        yield TerminalTable(["attack", "success", "robust F1", "queries", "seconds"], rows)


def entity_audit_result(evidence: AuditEvidence[Tagger, Tagging]) -> EntityAuditResult:
    """The F1 under each attack, and in the worst case."""
    pairs = zip(evidence.data.examples, evidence.clean, strict=True)
    clean = recognition([(example.label, answer.entities) for example, answer in pairs])
    figures = {}
    for name, attack in evidence.attacks.items():
        lost = entity_robustness(cast(list[TaggedRow], attack.rows), clean)
        intervals = attack.effort.intervals | lost.intervals
        fields = {**dict(attack.effort), **dict(lost), "intervals": intervals}
        figures[name] = EntityAttackFigures.model_validate(fields)
    counted = cast(list[TaggedRow], evidence.counted)
    lower_bounds = _lower_bounds(counted, clean)
    return EntityAuditResult(
        model=ModelInfo.of(evidence.model),
        data=DataInfo.of(evidence.data),
        settings=evidence.settings,
        weakest_class=min(lower_bounds, key=lower_bounds.__getitem__),
        clean=clean,
        attacks=figures,
        worst_case=entity_robustness(counted, clean),
        rows=cast(list[TaggedRow], evidence.rows),
    )


def _lower_bounds(counted: Sequence[TaggedRow], clean: Recognition) -> dict[str, float]:
    """Each type's F1, if a text that no attack resolved has lost all its right entities."""
    unresolved = {outcome.first.row for outcome in row_outcomes(counted) if outcome.unresolved}
    emptied = [_without_right_entities(row) for row in counted if row.row in unresolved]
    types = entity_robustness([*counted, *emptied], clean).attacked.per_class
    return {name: scores.f1 or 0.0 for name, scores in types.items() if scores.entities}


def _without_right_entities(row: TaggedRow) -> TaggedRow:
    """Its wrong entities stay, since dropping them would raise the precision."""
    wrong = [found for found in row.strongest.prediction if found not in row.strongest.label]
    strongest = row.strongest.model_copy(update={"prediction": wrong})
    return row.model_copy(update={"strongest": strongest})
