"""Beam search in widening passes: most texts fall to a narrow one, and only the rest pay more."""

import math
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, combinations, filterfalse, islice, zip_longest
from typing import NamedTuple, Protocol

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit


class Pass(NamedTuple):
    """How wide one pass of the search is."""

    width: int
    """Queries for each extension of a candidate by one edit."""
    beam: int
    """Candidates that are extended at each depth."""
    revises: bool = False
    """Whether each edit of the best candidate is then taken back in turn, and replaced."""


class EditSource(Protocol):
    """Where a beam gets its edits."""

    def passes(self) -> Iterable[Pass]:
        """The passes to make within the trial's present budget."""

    def depth(self) -> int:
        """The most times that a candidate can be extended."""

    def untried(
        self, base: Candidate, effort: int, tried: Collection[Edit]
    ) -> Steps[Iterator[Edit]]:
        """New edits for `base`, best first, of which `effort` will be tried."""

    def learn(self, base: Candidate, edit: Edit, change: float) -> None:
        """Note how adding the edit to the base changed the margin."""


type _Extensions = dict[Candidate, tuple[Candidate, Edit]]
"""New candidates, each with the one that it extends and the edit that it adds."""

_SIMILARITY_SLACK = 1.1  # edits are tried while their estimated cost is within 110% of the limit


class Beam:
    """Builds candidates one edit at a time, and extends those that lowered the margin most."""

    def __init__(self, trial: Trial, source: EditSource) -> None:
        self._trial = trial
        self._source = source
        # A similarity check is cheaper than a network's query, and on a short text it often fails.
        self._checks_first = bool(trial.victim.white_box) and trial.short
        self._gains: dict[Edit, float] = {}
        """The most that each edit has been seen to take off the margin."""
        self._costs: dict[Edit, float] = {}
        """The similarity that each edit was last seen to cost."""
        self._by_depth: dict[int, list[Candidate]] = {}

    def run(self) -> Steps[None]:
        """Search within the trial's present budget. What it learns serves the next budget too."""
        for size in self._source.passes():
            yield from self._pass(size)
            if size.revises and not self._trial.success:
                yield from self._revise(size.width)
            if self._trial.success:
                return

    def _pass(self, size: Pass) -> Steps[None]:
        trial = self._trial
        beam: list[Candidate] = [()]
        deepest = self._source.depth()
        for depth in range(1, deepest + 1):
            extensions: _Extensions = {}
            for base in beam:
                # The original text is alone in its beam, so it gets the queries of a full one.
                width = size.width if base else size.width * size.beam
                extensions |= yield from self._extensions(base, width)
            yield from trial.attempt(list(extensions))
            self._record_gains(extensions)
            self._by_depth.setdefault(depth, []).extend(extensions)
            if trial.settled or depth == deepest:
                return
            beam = yield from self._select(depth, 1 if trial.success else size.beam)

    def _revise(self, width: int) -> Steps[None]:
        """Edits act together, so an early choice may be a poor one beside the later ones."""
        trial = self._trial
        allowed = filterfalse(trial.constraint.refused, trial.attempted)
        best = min(allowed, key=trial.margin, default=())
        if len(best) < 2:
            return
        bases = list(combinations(best, len(best) - 1))
        yield from trial.attempt(bases)
        for base in bases:
            if trial.success:
                return
            extensions = yield from self._extensions(base, width)
            yield from trial.attempt(list(extensions))
            self._record_gains(extensions)

    def _record_gains(self, extensions: _Extensions) -> None:
        """Margins fall faster once they have started to, so later gains are discounted."""
        margin = self._trial.margin
        for candidate, (base, edit) in extensions.items():
            self._source.learn(base, edit, margin(candidate) - margin(base))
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
        new = yield from self._source.untried(base, width, self._gains)
        most = 4 * width + 4 if self._checks_first else width
        next_edits = islice(self._next_edits(base, new), most)
        edits = {self._trial.space.extended(base, edit): edit for edit in next_edits}
        chosen = list(edits)
        if self._checks_first:
            chosen = yield from constraint.first(chosen, width, most, meaning=False, exploring=True)
            for candidate in edits.keys() & constraint.similarities.keys():
                self._costs[edits[candidate]] = self._cost(candidate) - self._cost(base)
        return {candidate: (base, edits[candidate]) for candidate in chosen}

    def _next_edits(self, base: Candidate, new: Iterator[Edit]) -> Iterator[Edit]:
        """Edits that `base` has room for: in turn one that has helped before, and a new one."""
        trial = self._trial
        similarity_left = _SIMILARITY_SLACK * (1 - trial.limits.min_similarity) - self._cost(base)

        def fits(edit: Edit) -> bool:
            return (
                self._costs.get(edit, 0) <= similarity_left
                and trial.space.has_room(base, edit, trial.max_edits)
                and trial.space.extended(base, edit) not in trial.findings
                and not trial.constraint.refused((edit,))
            )

        helpful = [edit for edit, gain in self._gains.items() if gain > 0]
        helpful.sort(key=lambda edit: -self._gains[edit])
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
