"""What one attack did to one text of a multi-label model."""

from itertools import product

from textarmor.tasks.attempts import NOTHING, Attempt, Edited, TrainingRow
from textarmor.tasks.pairs import FixedText, for_pairs, text_cells

WITHOUT_LABELS = "(no label)"
"""The class under which rows without a label are counted, when an attack has a target."""


class StrongestLabels(Edited):
    """The attacked text that came nearest to the goal. It may have lost some of its labels."""

    text: str
    """The text after the edits."""
    prediction: list[str]
    """The model's labels for it."""
    probabilities: list[float]
    """The probability of each label, in the model's order."""
    verdict: str | None
    """The guard's verdict, if the model has a guard."""


class MultiLabelRow(Attempt):
    """One attack on one text of a multi-label model."""

    context: FixedText | None = for_pairs()
    """The other text of a pair."""
    label: list[str]
    """The true labels."""
    prediction: list[str]
    """The model's labels for the adversarial text, or else for the clean one."""
    probabilities: list[float]
    """The probability of each label, in the model's order."""
    verdict: str | None
    """The guard's verdict, if the model has a guard."""
    counted_labels: list[str]
    """The true labels that count: all of them, or the one that `from_class` names."""
    target: str | None
    """The label that the attack was to switch on, if any."""
    strongest: StrongestLabels
    """The attacked text that came nearest to the goal."""
    continuous_success: bool | None = None
    """Whether moved embeddings, which are no real text, fooled the model."""
    trigger: str | None = None
    """The universal trigger that was tried on it."""

    @property
    def attackable(self) -> bool:
        if self.target is None:
            return bool(self.counted_labels)
        return self.target not in self.label

    @property
    def classes(self) -> list[str]:
        if not self.attackable:
            return []
        return self.counted_labels or [WITHOUT_LABELS]

    @property
    def confusions(self) -> list[tuple[str, str]]:
        if self.target is not None:
            return [(label, self.target) for label in self.label or [NOTHING]]
        false = [name for name in self.prediction if name not in self.label]
        return list(product(self.counted_labels, false or [NOTHING]))

    @property
    def mistake(self) -> str:
        return f"{_quoted(self.label)} read as {_quoted(self.prediction)}"

    def training_row(self) -> TrainingRow:
        assert self.adversarial is not None
        return {**text_cells(self.adversarial, self.context), "label": self.label}

    @property
    def reviewed(self) -> bool:
        return "review" in (self.verdict, self.strongest.verdict)

    @property
    def attacked_labels(self) -> list[str]:
        """The labels that the attack left. A text that went to review changes nothing."""
        if self.status == "success" or self.strongest.verdict == "review":
            return self.prediction
        return self.strongest.prediction


def _quoted(labels: list[str]) -> str:
    return ", ".join(f"“{name}”" for name in labels) or "no label"
