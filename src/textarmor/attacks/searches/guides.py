"""Guessing which edits will hurt most, before spending queries on them."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.linalg import norm
from scipy import sparse

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.attacks.victim import WhiteBox
from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, Edit, shifted
from textarmor.tasks.goal import Goal
from textarmor.tasks.model import Gradient
from textarmor.text.words import Word

Hints = dict[Word, Floats]
"""For each word, a guess at the harm that each of its options does. Only their order matters."""

_LOCAL, _DISTANCE = 0.7, 0.05  # weights of the local gradient and of sheer distance, beside stance
_DOUBT = 8  # from this effort on the stance may be wrong, and no longer counts against a word


class GradientGuide:
    """An edit hurts if the model attends to the word, and the new word leans the other way.

    The gradient's size tells the first. The second is the embedding's shift along the model's
    general stance, which predicts far better than the local gradient does alone.
    """

    def __init__(self, trial: Trial, white_box: WhiteBox) -> None:
        self._trial, self._white_box = trial, white_box
        self._slopes: dict[Candidate, dict[Word, Floats]] = {}
        self._hints: dict[tuple[Candidate, bool], Hints] = {}

    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        trial = self._trial
        if effort < 3 or trial.queries_left < 2 * effort:
            base = ()  # a fresh gradient would cost more than the queries that it guides
        stance = self._white_box.stance(*trial.contest(base))
        if base not in self._slopes:
            self._slopes[base] = yield from self._steepest(base, stance)
        doubtful = effort >= _DOUBT
        hints = self._hints.setdefault((base, doubtful), {})
        for word, slope in islice(self._slopes[base].items(), 4 + 3 * effort):
            if word not in hints:
                shifts, size = self._white_box.shifts(word.text, trial.options[word]), norm(slope)
                # einsum stays on one thread: BLAS would wake its pool, which then slows PyTorch's.
                lean = np.einsum("ij,j", shifts, size * stance + _LOCAL * slope)
                distance = norm(shifts, axis=1)
                guess = (np.maximum(lean, 0) if doubtful else lean) + _DISTANCE * size * distance
                # Options that the model reads as the word itself, or as each other, come last.
                first = np.unique(distance, return_index=True)[1]
                novel = np.isin(np.arange(len(guess)), first) & (distance > 0)
                hints[word] = np.where(novel, guess, -np.inf)
        return hints

    def _steepest(self, base: Candidate, stance: Floats) -> Steps[dict[Word, Floats]]:
        """The gradient at each word that is still unedited, the largest first."""
        trial = self._trial
        edited = {edit.start for edit in base}
        words = [word for word in trial.options if word.start not in edited]
        if not words:
            return {}
        if trial.queries_left < 3:  # too few to spend one on a gradient
            leanings = self._white_box.shifts("", tuple(word.text for word in words)) @ stance
            slopes = np.outer(np.exp(-leanings), stance)
        else:
            gradient = yield from trial.gradient(base)
            slopes = owned_tokens(gradient, words, base) @ gradient.gradients
        return {words[i]: slopes[i] for i in np.argsort(-norm(slopes, axis=1), kind="stable")}


def owned_tokens(gradient: Gradient, words: Sequence[Word], base: Candidate) -> sparse.csr_array:
    """Of shape (words, tokens): which tokens of the text, as `base` edits it, are each word's."""
    starts = np.array([shifted(word.start, base) for word in words])[:, None]
    ends = starts + np.array([len(word.text) for word in words])[:, None]
    return sparse.csr_array((gradient.spans[:, 0] < ends) & (gradient.spans[:, 1] > starts))


class DeletionGuide:
    """For models without gradients: a word matters if the margin falls when it is deleted.

    Whole runs of words are deleted first, and the runs that matter are split as effort grows.
    """

    _PARTS = 6

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._words = sorted(trial.options, key=lambda word: (word.start, word.end))
        self._weights = np.zeros(len(self._words))
        self._runs = [(0.0, 0, len(self._words))]  # a heap, with the most promising on top
        self._probes = 0
        self._jitter = _Jitter(trial)

    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        trial = self._trial
        allowance = min(6 * effort + 18, self._probes + trial.queries_left / 2)
        while not base and (runs := self._next_runs(allowance - self._probes)):
            deletions = [_deletion(self._words[a:b]) for a, b in runs]
            yield from trial.probe(deletions)
            self._probes += len(runs)
            for (a, b), deletion in zip(runs, deletions, strict=True):
                weight = trial.margin(()) - trial.margin(deletion)
                self._weights[a:b] = weight / (b - a)
                if b - a > 1:
                    heapq.heappush(self._runs, (-weight, a, b))
        # A word of no weight still gets a turn: its replacement may have some.
        weights = np.maximum(self._weights, 0) + (np.abs(self._weights).mean() / 4 or 1)
        best = np.argsort(-weights, kind="stable")[: max(48, 4 * effort)]
        return {self._words[i]: weights[i] * self._jitter[self._words[i]] for i in best}

    def _next_runs(self, most: float) -> list[tuple[int, int]]:
        """Parts of the best runs: half of the `most` probes left, so that the rest go deeper."""
        runs: list[tuple[int, int]] = []
        while self._runs and most >= 2 and (not runs or len(runs) + self._PARTS <= most / 2):
            _, start, end = heapq.heappop(self._runs)
            parts = int(min(end - start, most, self._PARTS * (1 if self._probes else 2)))
            runs += pairwise(start + (end - start) * i // parts for i in range(parts + 1))
        return runs


def _deletion(words: Sequence[Word]) -> Candidate:
    edits: list[Edit] = []
    for word in words:
        if not edits or edits[-1].end <= word.start:  # a span of two words overlaps each of them
            edits.append(Edit(word.start, word.end, ""))
    return tuple(edits)


class EntityGuide:
    """For taggers: the words in or near the entities that the model is least sure of."""

    def __init__(self, trial: Trial, goal: Goal) -> None:
        self._trial, self._goal, self._jitter = trial, goal, _Jitter(trial)

    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        yield from ()  # it needs no query of its own
        margins = self._goal.target_margins(base, self._trial.findings[base].answer)
        standing = [
            (e, m) for e, m in zip(self._goal.targets, margins, strict=True) if m is not None
        ]

        def weight(word: Word) -> float:
            gaps = (
                (max(start - word.end, word.start - end, 0), m) for (start, end, _), m in standing
            )
            return max((1 / (1 + margin) / (1 + gap / 6) for gap, margin in gaps), default=0)

        best = sorted(self._trial.options, key=weight, reverse=True)[: 4 * effort]
        return {word: weight(word) * self._jitter[word] for word in best}


class _Jitter(Hints):
    """A random order among each word's options, but with those last that a sanitiser undoes."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def __missing__(self, word: Word) -> Floats:
        options, model = self._trial.options[word], self._trial.victim.searched
        self[word] = self._trial.rng.uniform(0.99, 1, len(options))
        if model.guarded:
            self[word][[model.reads(new) == word.text for new in options]] *= 0.01
        return self[word]


def guide_for(trial: Trial) -> GradientGuide | DeletionGuide | EntityGuide:
    if trial.goal.targets:
        return EntityGuide(trial, trial.goal)
    white_box = trial.victim.white_box
    return GradientGuide(trial, white_box) if white_box else DeletionGuide(trial)


def untried(trial: Trial, hints: Hints, tried: Mapping[Edit, object]) -> Iterator[Edit]:
    """New edits, best first. Each try at a word lowers its other options, so that tries spread."""
    tries = Counter(edit.start for edit in tried)

    def ranked(word: Word) -> Iterator[tuple[float, Edit]]:
        options, turn = trial.options[word], tries[word.start]
        for i in np.argsort(-hints[word], kind="stable").tolist():
            if (edit := Edit(word.start, word.end, options[i])) not in tried:
                hint = float(hints[word][i])
                yield -min(hint, hint / (1 + turn) ** 0.5), edit
                turn += 1

    return (edit for _, edit in heapq.merge(*map(ranked, hints)))
