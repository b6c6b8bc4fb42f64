"""What one attack did to one text of a classifier."""

from textarmor.tasks.attempts import Attempt, Edited, TrainingRow
from textarmor.tasks.pairs import FixedText, for_pairs, text_cells


class Strongest(Edited):
    """The attacked text that did most harm. Calibration under attack is measured on it."""

    text: str
    """The text after the edits."""
    prediction: str
    """The model's class for it."""
    confidence: float
    """The probability of that class."""
    verdict: str | None
    """The guard's verdict, if the model has a guard."""


class AttackRow(Attempt):
    """One attack on one text of a classifier."""

    context: FixedText | None = for_pairs()
    """The other text of a pair."""
    label: str
    """The true class."""
    prediction: str
    """The model's class for the adversarial text, or else for the clean one."""
    confidence: float
    """The probability of that class."""
    verdict: str | None
    """The guard's verdict, if the model has a guard."""
    strongest: Strongest
    """The attacked text that did most harm."""
    continuous_success: bool | None = None
    """Whether moved embeddings, which are no real text, fooled the model."""
    trigger: str | None = None
    """The universal trigger that was tried on it."""
    focus_stability: float | None = None
    """The cosine of the Grad-CAM maps before and after the strongest attack."""

    @property
    def stratum(self) -> str:
        return self.label

    @property
    def confusions(self) -> list[tuple[str, str]]:
        return [(self.label, self.prediction)]

    def training_row(self) -> TrainingRow:
        assert self.adversarial is not None
        return {**text_cells(self.adversarial, self.context), "label": self.label}

    @property
    def reviewed(self) -> bool:
        return "review" in (self.verdict, self.strongest.verdict)
