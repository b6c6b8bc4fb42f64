"""What an attack wants from a classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textarmor.core.edits import Candidate, apply
from textarmor.core.verdicts import REVIEW, VERDICTS
from textarmor.tasks.attempts import edit_records
from textarmor.tasks.classification.evidence import AttackRow, Strongest
from textarmor.tasks.classification.model import ClassAnswer
from textarmor.tasks.goal import Finding, Goal

CONFIDENT = 0.9


@dataclass(frozen=True)
class ClassGoal(Goal):
    """Any other decision than `label`, or the one named as `target`, that no guard stops."""

    classes: Sequence[str]
    label: int
    target: int | None = None
    guarded: bool = False
    trusts_draft = True

    def is_right(self, clean: ClassAnswer) -> bool:
        return clean.decision == self.label and clean.verdict != REVIEW

    def judge(self, edits: Candidate, answer: ClassAnswer) -> Finding:
        decision = answer.decision
        wrong = decision != self.label if self.target is None else decision == self.target
        reached = wrong and answer.verdict != REVIEW
        leader, rival = self.contest(answer)
        margin = float(answer.scores[leader] - answer.scores[rival])
        if np.isfinite(answer.suspicion):
            # The way to success leads through the guard's zone of doubt, and out on the far side.
            margin = min(answer.suspicion, 0) if reached else np.exp(np.clip(margin, -30, 30) / 4)
            margin += 0.05 * np.tanh(answer.suspicion) if wrong and not reached else 0
        return Finding(edits, answer, reached, margin, reached and answer.confidence >= CONFIDENT)

    def contest(self, answer: ClassAnswer) -> tuple[int, int]:
        """The class to bring down, and the class that is to overtake it."""
        fixed = self.label if self.target is None else self.target
        first, second = np.argsort(-answer.scores)[:2].tolist()
        rival = second if first == fixed else first
        return (fixed, rival) if self.target is None else (rival, fixed)

    def row(self, common: dict[str, Any], shown: Finding, strongest: Finding) -> AttackRow:
        def described(answer: ClassAnswer) -> dict[str, Any]:
            return {
                "prediction": self.classes[answer.decision],
                "confidence": answer.confidence,
                "verdict": VERDICTS[answer.verdict] if self.guarded else None,
            }

        text = common["text"]
        return AttackRow(
            **common,
            **described(shown.answer),
            label=self.classes[self.label],
            strongest=Strongest(
                text=apply(text, strongest.edits),
                edits=edit_records(text, strongest.edits),
                **described(strongest.answer),
            ),
        )
