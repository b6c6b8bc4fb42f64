"""What an attack wants from a classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Context
from textarmor.core.verdicts import REVIEW, VERDICTS
from textarmor.tasks.attempts import edit_records
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.model import ClassAnswer
from textarmor.tasks.goal import Finding, Goal, guarded_margin
from textarmor.tasks.pairs import FixedText

CONFIDENT = 0.9
"""A search stops at a wrong answer with this much confidence."""


@dataclass(frozen=True)
class ClassGoal(Goal[ClassAnswer]):
    """A wrong class, or the `target` class if there is one, in an answer that no guard stops."""

    classes: Sequence[str]
    label: int
    target: int | None = None
    guarded: bool = False
    context: Context | None = None
    trusts_draft = True

    def is_right(self, clean: ClassAnswer) -> bool:
        return clean.decision == self.label and clean.verdict != REVIEW

    def judge(self, edits: Candidate, answer: ClassAnswer) -> Finding[ClassAnswer]:
        if self.target is None:
            wrong = answer.decision != self.label
        else:
            wrong = answer.decision == self.target
        reached = wrong and answer.verdict != REVIEW
        leader, rival = self.contest(answer)
        margin = float(answer.scores[leader] - answer.scores[rival])
        margin = guarded_margin(margin, answer.suspicion, wrong=wrong, reached=reached)
        settled = reached and answer.confidence >= CONFIDENT
        return Finding(edits, answer, reached, margin, settled)

    def contest(self, answer: ClassAnswer) -> tuple[int, int]:
        if self.target is None:
            return self.label, _best_other(answer, self.label)
        return _best_other(answer, self.target), self.target

    def rivals(self, answer: ClassAnswer) -> list[int]:
        if self.target is not None:
            return [self.target]
        nearest_first = np.argsort(-answer.scores, kind="stable").tolist()
        return [index for index in nearest_first if index != self.label]

    def row(
        self,
        common: Mapping[str, object],
        shown: Finding[ClassAnswer],
        strongest: Finding[ClassAnswer],
    ) -> AttackRow:
        text = str(common["text"])
        strongest_fields = {
            "text": apply(text, strongest.edits),
            "edits": edit_records(text, strongest.edits),
            **self._fields(strongest.answer),
        }
        return AttackRow.model_validate(
            {
                **common,
                **self._fields(shown.answer),
                "context": FixedText.of(self.context),
                "label": self.classes[self.label],
                "strongest": strongest_fields,
            }
        )

    def _fields(self, answer: ClassAnswer) -> dict[str, object]:
        return {
            "prediction": answer.prediction(self.classes),
            "confidence": answer.confidence,
            "verdict": VERDICTS[answer.verdict] if self.guarded else None,
        }


def _best_other(answer: ClassAnswer, excluded: int) -> int:
    """The class with the highest score, apart from the excluded one."""
    first, second = np.argsort(-answer.scores)[:2].tolist()
    return int(second if first == excluded else first)
