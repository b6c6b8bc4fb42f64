"""What an attack wants from a multi-label model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Context
from textarmor.core.verdicts import REVIEW, VERDICTS
from textarmor.tasks.attempts import edit_records
from textarmor.tasks.goal import Finding, Goal, guarded_margin
from textarmor.tasks.model import NO_LABEL
from textarmor.tasks.multilabel.evidence import MultiLabelRow
from textarmor.tasks.multilabel.model import LabelAnswer
from textarmor.tasks.pairs import FixedText


@dataclass(frozen=True, kw_only=True)
class LabelGoal(Goal[LabelAnswer], ABC):
    """Wrong labels, in an answer that no guard stops."""

    names: Sequence[str]
    """The model's labels."""
    truth: list[int]
    counted: list[int]
    """The true labels that count: all of them, or the one that `--from-class` names."""
    guarded: bool
    context: Context | None = None
    trusts_draft = True

    @abstractmethod
    def _is_wrong(self, answer: LabelAnswer) -> bool:
        """Whether the labels are as the attack wants them."""

    @abstractmethod
    def _margin(self, answer: LabelAnswer) -> float:
        """How far the labels are from what the attack wants."""

    @property
    def _target_name(self) -> str | None:
        return None

    def is_right(self, clean: LabelAnswer) -> bool:
        if self.why_unattackable():
            return True
        return not self._is_wrong(clean) and clean.verdict != REVIEW

    def judge(self, edits: Candidate, answer: LabelAnswer) -> Finding[LabelAnswer]:
        if self.why_unattackable():
            return Finding(edits, answer, reached=False, margin=0.0, settled=False)
        wrong = self._is_wrong(answer)
        reached = wrong and answer.verdict != REVIEW
        margin = self._margin(answer)
        margin = guarded_margin(margin, answer.suspicion, wrong=wrong, reached=reached)
        return Finding(edits, answer, reached, margin, settled=reached)

    def row(
        self,
        common: Mapping[str, object],
        shown: Finding[LabelAnswer],
        strongest: Finding[LabelAnswer],
    ) -> MultiLabelRow:
        text = str(common["text"])
        strongest_fields = {
            "text": apply(text, strongest.edits),
            "edits": edit_records(text, strongest.edits),
            **self._fields(strongest.answer),
        }
        return MultiLabelRow.model_validate(
            {
                **common,
                **self._fields(shown.answer),
                "context": FixedText.of(self.context),
                "label": [self.names[index] for index in self.truth],
                "counted_labels": [self.names[index] for index in self.counted],
                "target": self._target_name,
                "strongest": strongest_fields,
            }
        )

    def _fields(self, answer: LabelAnswer) -> dict[str, object]:
        return {
            "prediction": answer.named(self.names),
            "probabilities": answer.probabilities.tolist(),
            "verdict": VERDICTS[answer.verdict] if self.guarded else None,
        }


@dataclass(frozen=True, kw_only=True)
class HideLabels(LabelGoal):
    """The model finds none of the true labels that count."""

    def why_unattackable(self) -> str | None:
        return None if self.counted else "the row has no label to hide"

    def _is_wrong(self, answer: LabelAnswer) -> bool:
        return not answer.decisions[self.counted].any()

    def _margin(self, answer: LabelAnswer) -> float:
        """The sum of the positive margins, or the largest margin once none is positive.

        With a sum, each label that goes off is progress, even without probabilities.
        """
        margins = answer.margins[self.counted]
        return float(margins[margins > 0].sum() or margins.max())

    def contest(self, answer: LabelAnswer) -> tuple[int, int]:
        return self.counted[answer.margins[self.counted].argmax()], NO_LABEL


@dataclass(frozen=True, kw_only=True)
class AddLabel(LabelGoal):
    """The model switches on a label that the text does not have."""

    target: int

    @property
    def _target_name(self) -> str:
        return self.names[self.target]

    def why_unattackable(self) -> str | None:
        return "the row has the target label" if self.target in self.truth else None

    def _is_wrong(self, answer: LabelAnswer) -> bool:
        return bool(answer.decisions[self.target])

    def _margin(self, answer: LabelAnswer) -> float:
        return -float(answer.margins[self.target])

    def contest(self, answer: LabelAnswer) -> tuple[int, int]:
        return NO_LABEL, self.target
