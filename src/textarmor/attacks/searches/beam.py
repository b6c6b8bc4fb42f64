"""Beam search in widening passes: most texts fall to a narrow one, and only the rest pay more."""

import math
from collections.abc import Iterator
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


type _Extensions = dict[Candidate, tuple[Candidate, Edit]]
"""New candidates, each with the one that it extends and the edit that it adds."""

_WITH_GRADIENTS = (_Pass(2, 1), _Pass(4, 1), _Pass(8, 2), _Pass(16, 3))
_WITHOUT_GRADIENTS = (_Pass(3, 1), _Pass(12, 2), _Pass(64, 3))
_FOR_SPANS = (_Pass(4, 1), _Pass(12, 2))
_SIMILARITY_SLACK = 1.1  # edits are tried while their estimated cost is within 110% of the limit
_LONG_TEXT = 128  # words; past this, the widest pass would take a CPU half a minute for one text


def _passes_for(trial: Trial) -> tuple[_Pass, ...]:
    passes: tuple[_Pass, ...] = _WITHOUT_GRADIENTS
    if trial.goal.targets:
        passes = _FOR_SPANS
    elif trial.victim.white_box:
        passes = _WITH_GRADIENTS
    words = len({word.start for word in trial.space.options})
    return passes[:-1] if trial.victim.white_box and words > _LONG_TEXT else passes


class Beam:
    """Builds candidates one edit at a time, and extends those that lowered the margin most."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._guide = guide_for(trial)
        self._passes = _passes_for(trial)
        # A similarity check is cheaper than a network's query, and on a short text it often fails.
        self._checks_first = bool(trial.victim.white_box) and trial.short
        self._gains: dict[Edit, float] = {}
        """The most that each edit has been seen to take off the margin."""
        self._costs: dict[Edit, float] = {}
        """The similarity that each edit was last seen to cost."""
        self._by_depth: dict[int, list[Candidate]] = {}

    def run(self) -> Steps[None]:
        """Search within the trial's present budget. What it learns serves the next budget too."""
        for size in self._passes:
            yield from self._pass(size)
            if self._trial.success:
                return

    def _pass(self, size: _Pass) -> Steps[None]:
        trial = self._trial
        beam: list[Candidate] = [()]
        for depth in range(1, min(trial.max_edits, len(trial.space.options)) + 1):
            extensions: _Extensions = {}
            for base in beam:
                # The original text is alone in its beam, so it gets the queries of a full one.
                width = size.width if base else size.width * size.beam
                extensions |= yield from self._extensions(base, width)
            yield from trial.attempt(list(extensions))
            self._record_gains(extensions)
            self._by_depth.setdefault(depth, []).extend(extensions)
            if trial.settled or depth == trial.max_edits:
                return
            beam = yield from self._select(depth, 1 if trial.success else size.beam)

    def _record_gains(self, extensions: _Extensions) -> None:
        """Margins fall faster once they have started to, so later gains are discounted."""
        margin = self._trial.margin
        for candidate, (base, edit) in extensions.items():
            head_start = max(margin(()) - margin(base), 0)
            gain = (margin(base) - margin(candidate)) / (1 + head_start)
            self._gains[edit] = max(gain, self._gains.get(edit, gain))

    def _cost(self, candidate: Candidate) -> float:
        """The candidate's loss of similarity: as measured, or else its edits' known costs."""
        similarities = self._trial.constraint.similarities
        if candidate in similarities:
            return 1 - similarities[candidate]
        return sum(self._costs.get(edit, 0) for edit in candidate)

    def _extensions(self, base: Candidate, width: int) -> Steps[_Extensions]:
        """Up to `width` unqueried candidates that add one edit to `base`."""
        constraint = self._trial.constraint
        hints = yield from self._guide.hints(base, width)
        most = 4 * width + 4 if self._checks_first else width
        edits = {extend(base, edit): edit for edit in islice(self._next_edits(base, hints), most)}
        chosen = list(edits)
        if self._checks_first:
            chosen = yield from constraint.first(chosen, width, most, meaning=False, exploring=True)
            for candidate in edits.keys() & constraint.similarities.keys():
                self._costs[edits[candidate]] = self._cost(candidate) - self._cost(base)
        return {candidate: (base, edits[candidate]) for candidate in chosen}

    def _next_edits(self, base: Candidate, hints: Hints) -> Iterator[Edit]:
        """Edits that `base` has room for: in turn one that has helped before, and a new one."""
        trial = self._trial
        similarity_left = _SIMILARITY_SLACK * (1 - trial.limits.min_similarity) - self._cost(base)
        budget_left = trial.max_edits - trial.space.spent(base)

        def fits(edit: Edit) -> bool:
            return (
                self._costs.get(edit, 0) <= similarity_left
                and compatible(base, edit)
                and trial.space.spent([edit]) <= budget_left
                and extend(base, edit) not in trial.findings
                and not trial.constraint.refused((edit,))
            )

        helpful = [edit for edit, gain in self._gains.items() if gain > 0]
        helpful.sort(key=lambda edit: -self._gains[edit])
        edited = {edit.start for edit in base}
        open_hints = {word: hint for word, hint in hints.items() if word.start not in edited}
        new = untried(trial, open_hints, self._gains)
        turns = zip_longest(filter(fits, helpful), filter(fits, new))
        return filter(None, chain.from_iterable(turns))

    def _select(self, depth: int, count: int) -> Steps[list[Candidate]]:
        """The candidates to extend: those that gained most for the similarity that they cost."""
        trial = self._trial
        allowance = 1 - trial.limits.min_similarity

        def worth(candidate: Candidate) -> float:
            gain = trial.margin(()) - trial.margin(candidate)
            return gain * math.sqrt(max(1 - self._cost(candidate) / (allowance or 1), 0))

        # One candidate for each set of words, or the beam fills with spellings of the same edit.
        by_words: dict[tuple[int, ...], Candidate] = {}
        for candidate in sorted(self._by_depth[depth], key=worth, reverse=True):
            if not trial.constraint.refused(candidate):
                by_words.setdefault(tuple(edit.start for edit in candidate), candidate)
        # In a long text a few edits rarely reach the limit, so only its successes are measured.
        ranked = list(by_words.values())
        return (yield from trial.constraint.first(ranked, count, similarity=trial.short))
