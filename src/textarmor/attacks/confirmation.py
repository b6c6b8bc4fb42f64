"""Asking the real model about a candidate, often enough to rule out chance."""

from collections import Counter

from textarmor.attacks.chance import MOST_DISSENT, VOTES
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.victim import Victim
from textarmor.core.edits import Candidate
from textarmor.core.input import Input
from textarmor.tasks.goal import Finding, Goal

_REPEATS = 4  # further calls in a row that confirm a success against a black box
_THRIFTY_REPEATS = 1  # the same when the run has a cap on its queries


class Confirmer:
    """Gets the answers of the model as the user gave it, and not of its draft or a surrogate."""

    def __init__(
        self, victim: Victim, input: Input, goal: Goal, by_chance: bool, thrifty: bool = False
    ) -> None:
        self._victim = victim
        self._input = input
        self._goal = goal
        self._by_chance = by_chance
        self._repeats = _THRIFTY_REPEATS if thrifty else _REPEATS
        if victim.white_box and not victim.transfers:
            self._repeats = 0  # a network that repeated its clean answers has no source of chance
        self.findings: dict[Candidate, Finding] = {}
        """The finding for each candidate that was checked, in the order of checking."""
        self.counts: Counter[str] = Counter()
        """The calls made and the flukes refused, under the names of `Candidates`."""

    def check(self, candidate: Candidate) -> Steps[Finding]:
        """The model's usual answer. A wrong one counts only if it comes back when asked again."""
        finding = yield from self._ask(candidate)
        if finding.reached or self._by_chance:
            finding = yield from self._vote(finding)
        self.findings[candidate] = finding
        return finding

    def _vote(self, first: Finding) -> Steps[Finding]:
        """Ask again until enough wrong answers confirm a success, or right ones rule it out."""
        wrong = [first] if first.reached else []
        right = [] if first.reached else [first]
        while len(right) <= MOST_DISSENT:
            varies = self._by_chance or bool(right)
            repeats_needed = VOTES - MOST_DISSENT if varies else self._repeats
            if len(wrong) > repeats_needed:
                return wrong[0]
            finding = yield from self._ask(first.edits)
            if finding.reached:
                wrong.append(finding)
            else:
                right.append(finding)
        if wrong:
            self.counts["refused_as_chance"] += 1
        return right[0]

    def _ask(self, candidate: Candidate) -> Steps[Finding]:
        self.counts["confirmations"] += 1
        (answer,) = yield from batched(self._victim.exact, [self._input.edited(candidate)])
        return self._goal.judge(candidate, answer)
