"""The result of `audit` for a multi-label model, and how it reads."""

from collections.abc import Iterator

from pydantic import Field

from textarmor.pages.formats import percent
from textarmor.pages.terminal import Summary, TerminalTable
from textarmor.tasks.accuracy_audit import AccuracyAudit
from textarmor.tasks.model import Model
from textarmor.tasks.multilabel.evidence import MultiLabelRow
from textarmor.tasks.multilabel.metrics import LabelFigures, LabelScores
from textarmor.tasks.multilabel.model import MultiLabelModel
from textarmor.tasks.prediction import SHOWN_ROWS
from textarmor.tasks.robustness import AttackBreakdown, Breakdown


class LabelBreakdown(Breakdown):
    """Accuracy under attack on the rows that give an attack an aim, and what became of labels."""

    attacked: LabelScores | None = Field(repr=False)
    """The figures of `clean`, with each text in its attacked form. None if none was tested."""


class LabelAttackFigures(LabelBreakdown, AttackBreakdown):
    """All the figures of one attack on a multi-label model."""


class MultiLabelAuditResult(AccuracyAudit):
    """The result of `audit` for a multi-label model."""

    class_noun = "label"

    task: str = MultiLabelModel.task
    clean: LabelScores
    """The figures without any attack."""
    attacks: dict[str, LabelAttackFigures]
    """The figures of each attack."""
    worst_case: LabelBreakdown
    """The figures when a text must survive every attack."""
    rows: list[MultiLabelRow] = Field(exclude=True, repr=False)
    """The evidence: one record for each attack on each row."""

    @property
    def meaning_of_right(self) -> str:
        """The sentence that says what this audit's accuracy counts."""
        if target := self.settings.target_class:
            return f"A text without “{target}” counts as right while that label stays off."
        if source := self.settings.from_class:
            return f"A text with “{source}” counts as right while the model finds that label."
        return "A text with labels counts as right while the model finds at least one of them."

    def finding(self) -> str:
        return " ".join([super().finding(), self.meaning_of_right, *self._on_labels()])

    def _on_labels(self) -> Iterator[str]:
        if attacked := self.worst_case.attacked:
            yield (
                f"Over all labels, recall goes from {percent(self.clean.recall)} to "
                f"{percent(attacked.recall)}, and precision from {percent(self.clean.precision)} "
                f"to {percent(attacked.precision)}."
            )

    def task_notes(self, model: Model) -> list[str]:
        notes = super().task_notes(model)
        if any(row.target is None and len(row.counted_labels) > 1 for row in self.rows):
            notes.append(
                "A text with several labels holds while any one of them is found. An attack on "
                "one label alone can lower its recall further: test that with --from-class."
            )
        return notes

    def tables(self) -> Summary:
        yield from super().tables()
        if self.constant_model or self.worst_case.attacked is None:
            return
        clean = self.clean.per_class
        attacked = self.worst_case.attacked.per_class
        most_harmed = sorted(clean, key=lambda name: -_harm(clean[name], attacked[name]))
        lines = [
            [
                name,
                clean[name].rows,
                f"{percent(clean[name].precision)} to {percent(attacked[name].precision)}",
                f"{percent(clean[name].recall)} to {percent(attacked[name].recall)}",
            ]
            for name in most_harmed[:SHOWN_ROWS]
        ]
        yield TerminalTable(
            ["label", "rows", "precision under attack", "recall under attack"], lines
        )


def _harm(clean: LabelFigures, attacked: LabelFigures) -> float:
    return (clean.f1 or 0) - (attacked.f1 or 0)
