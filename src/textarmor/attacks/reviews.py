"""Sending a right answer to review, which is an attack too: a person must read each such text.

A search for wrong answers avoids a guard's reviews. So where it fails, the same attack runs once
more, with a review as its goal. What it finds becomes the row's strongest text, and no success.
"""

from collections.abc import Mapping, Sequence
from math import isfinite

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.attacks.victim import Victim
from textarmor.core.edits import Candidate
from textarmor.core.verdicts import REVIEW
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.goal import Finding, Goal
from textarmor.tasks.model import Answer
from textarmor.text.words import Word

_REACHED_MARGIN = -1.0


class ReviewGoal(Goal[Answer]):
    """A review, or else what another goal wants. The margin is how far the guard is from one."""

    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self.trusts_draft = goal.trusts_draft
        self.tokenised = goal.tokenised
        self.targets = goal.targets

    def judge(self, edits: Candidate, answer: Answer) -> Finding[Answer]:
        finding = self._goal.judge(edits, answer)
        if finding.reached or answer.verdict == REVIEW:
            return Finding(edits, answer, reached=True, margin=_REACHED_MARGIN, settled=True)
        if isfinite(answer.suspicion):  # a guard behind a URL gives no score
            return finding._replace(margin=-answer.suspicion)
        return finding

    def is_right(self, clean: Answer) -> bool:
        return self._goal.is_right(clean)

    def row(self, common: Mapping[str, object], shown: Finding, strongest: Finding) -> Attempt:
        return self._goal.row(common, shown, strongest)

    def editable(self, words: list[Word], keeps_words: bool) -> list[Word]:
        return self._goal.editable(words, keeps_words)

    def target_margins(self, edits: Candidate, answer: Answer) -> list[float | None]:
        return self._goal.target_margins(edits, answer)

    def contest(self, answer: Answer) -> tuple[int, int]:
        return self._goal.contest(answer)

    def rivals(self, answer: Answer) -> list[int]:
        return self._goal.rivals(answer)


class ReviewTrial(Trial):
    """The second trial of an attack on a text. What the first was told is not asked again."""

    first: Trial

    def probe(self, candidates: Sequence[Candidate]) -> Steps[None]:
        for candidate in candidates:
            if candidate not in self.findings and (known := self.first.findings.get(candidate)):
                self.findings[candidate] = self.goal.judge(candidate, known.answer)
        yield from super().probe(candidates)


def doubting(victim: Victim) -> Victim:
    """The same victim, which shows a search the guard's least likely readings."""
    twin = Victim(victim.model.doubting())
    twin.labels_only = victim.labels_only
    twin.ledger = victim.ledger
    return twin


def keep_review_met(trial: Trial) -> Steps[bool]:
    """Make a review that the search met its strongest text, and say whether there is one."""
    met = [c for c in dict.fromkeys(trial.attempted) if trial.findings[c].answer.verdict == REVIEW]
    for candidate in (yield from trial.constraint.first(sorted(met, key=len), 1)):
        finding = yield from trial.confirmer.check(candidate)
        if finding.answer.verdict == REVIEW:
            trial.strongest = finding
            return True
    return False


def keep_review_found(second: ReviewTrial, within_budget: bool) -> Steps[None]:
    """Give the first trial what the second found, which may even be a wrong answer."""
    if not second.success:
        return
    first = second.first
    finding = first.goal.judge(second.success.edits, second.success.answer)
    if finding.reached:
        yield from first.replay(
            finding.edits, within_budget and second.space.within_budget(finding.edits)
        )
    else:
        first.strongest = finding
