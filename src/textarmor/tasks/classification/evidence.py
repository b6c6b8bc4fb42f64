"""What one attack did to one text of a classifier."""

from textarmor.tasks.attempts import Attempt, Edited


class Strongest(Edited):
    """The attacked text that did most harm. Calibration under attack is measured on it."""

    text: str
    prediction: str
    confidence: float
    verdict: str | None


class AttackRow(Attempt):
    label: str
    prediction: str
    confidence: float
    verdict: str | None
    strongest: Strongest
    continuous_success: bool | None = None
    """Whether moved embeddings, which are no real text, fooled the model."""
    trigger: str | None = None
    focus_stability: float | None = None

    @property
    def stratum(self) -> str:
        return self.label
