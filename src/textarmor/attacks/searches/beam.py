"""Beam search in widening passes: most texts fall to a narrow one, and only the rest pay more."""

import math
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.guides import Hints, guide_for, untried
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit, compatible, extend


class _Pass(NamedTuple):
    width: int
    """Queries for each extension of a candidate by one edit."""
    beam: int
    """Candidates that are extended at each depth."""


_WITH_GRADIENTS = (_Pass(2, 1), _Pass(4, 1), _Pass(8, 2), _Pass(16, 3))
_WITHOUT = (_Pass(3, 1), _Pass(12, 2), _Pass(64, 3))
_FOR_SPANS = (_Pass(4, 1), _Pass(12, 2))
_LONG_TEXT = 128  # words; past this, the widest pass would take a CPU half a minute for one text


class Beam:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        white_box = trial.victim.white_box
        self.guide = guide_for(trial)
        self.passes: tuple[_Pass, ...] = _WITH_GRADIENTS if white_box else _WITHOUT
        if trial.goal.targets:
            self.passes = _FOR_SPANS
        # A similarity check is cheaper than a network's query, and on a short text it often fails.
        self.screens = bool(white_box) and trial.short
        if white_box and len({word.start for word in trial.options}) > _LONG_TEXT:
            self.passes = self.passes[:-1]
        self.gains: dict[Edit, float] = {}
        """The most that each edit has been seen to take off the margin."""
        self.costs: dict[Edit, float] = {}
        """The similarity that each edit was last seen to spend."""
        self.by_depth: dict[int, list[Candidate]] = {}

    def run(self) -> Steps[None]:
        """Within the trial's present budget. What it learns serves the next budget too."""
        for size in self.passes:
            yield from self._pass(size)
            if self.trial.success:
                return

    def _pass(self, size: _Pass) -> Steps[None]:
        trial = self.trial
        beam: list[Candidate] = [()]
        for depth in range(1, min(trial.max_edits, len(trial.options)) + 1):
            steps: dict[Candidate, tuple[Candidate, Edit]] = {}
            for base in beam:
                steps |= yield from self._extensions(base, size.width * (1 if base else size.beam))
            yield from trial.attempt(list(steps))
            for candidate, (base, edit) in steps.items():
                # Margins fall faster once they have started to, so later gains are discounted.
                head_start = max(trial.margin(()) - trial.margin(base), 0)
                gain = (trial.margin(base) - trial.margin(candidate)) / (1 + head_start)
                self.gains[edit] = max(gain, self.gains.get(edit, gain))
            self.by_depth.setdefault(depth, []).extend(steps)
            if trial.strongest.settled or depth == trial.max_edits:
                return
            beam = yield from self._select(depth, 1 if trial.success else size.beam)

    def _cost(self, candidate: Candidate) -> float:
        """The similarity spent, as measured, or else as the sum of what its edits are known to."""
        if candidate in self.trial.screen.similarities:
            return 1 - self.trial.screen.similarities[candidate]
        return sum(self.costs.get(edit, 0) for edit in candidate)

    def _extensions(
        self, base: Candidate, width: int
    ) -> Steps[dict[Candidate, tuple[Candidate, Edit]]]:
        """Unqueried candidates of one more edit: in turn a proven edit and a new one."""
        trial, refused = self.trial, self.trial.screen.refused
        used = {edit.start for edit in base}
        hints: Hints = yield from self.guide.hints(base, width)
        room = 1.1 * (1 - trial.limits.min_similarity) - self._cost(base)
        budget = trial.max_edits - trial.spent(base)
        proven = sorted((e for e in self.gains if self.gains[e] > 0), key=lambda e: -self.gains[e])
        new = untried(trial, {w: h for w, h in hints.items() if w.start not in used}, self.gains)

        def fits(edit: Edit) -> bool:
            free = self.costs.get(edit, 0) <= room and compatible(base, edit)
            free = free and trial.spent([edit]) <= budget
            return free and extend(base, edit) not in trial.findings and not refused((edit,))

        turns = zip_longest(filter(fits, proven), filter(fits, new))
        most = 4 * width + 4 if self.screens else width
        edits = {extend(base, e): e for e in islice(filter(None, chain.from_iterable(turns)), most)}
        chosen = list(edits)[:width]
        if self.screens:
            chosen = yield from trial.screen.first(
                list(edits), width, most, meaning=False, exploring=True
            )
            for candidate in edits.keys() & trial.screen.similarities.keys():
                self.costs[edits[candidate]] = self._cost(candidate) - self._cost(base)
        return {candidate: (base, edits[candidate]) for candidate in chosen}

    def _select(self, depth: int, count: int) -> Steps[list[Candidate]]:
        """The candidates to extend: those that gained most for the similarity they spent."""
        trial = self.trial
        allowance = 1 - trial.limits.min_similarity

        def worth(candidate: Candidate) -> float:
            gain = trial.margin(()) - trial.margin(candidate)
            return gain * math.sqrt(max(1 - self._cost(candidate) / (allowance or 1), 0))

        # One candidate for each set of words, or the beam fills with spellings of the same edit.
        varied: dict[tuple[int, ...], Candidate] = {}
        for candidate in sorted(self.by_depth[depth], key=worth, reverse=True):
            if not trial.screen.refused(candidate):
                varied.setdefault(tuple(edit.start for edit in candidate), candidate)
        # In a long text a few edits rarely reach the limit, so only its successes are measured.
        return (yield from trial.screen.first(list(varied.values()), count, similarity=trial.short))
