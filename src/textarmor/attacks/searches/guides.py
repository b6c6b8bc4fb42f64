"""Guessing which edits will hurt most, before spending queries on them."""

import heapq
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from itertools import islice, pairwise

import numpy as np
from numpy.linalg import norm
from scipy import sparse

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.attacks.white_box import WhiteBox, unit
from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, Edit, shifted
from textarmor.tasks.model import Gradient
from textarmor.text.words import Word

type Hints = dict[Word, Floats]
"""For each word, a guess at the harm that each of its options does. Only their order matters."""

# The weights of a guess's other terms, where the class direction has 1.
_LOCAL_WEIGHT = 0.7
_DISTANCE_WEIGHT = 0.05
_DOUBTFUL_EFFORT = 8  # from here on the class direction may be wrong, and counts against no option
_PARTS = 6  # a run of words is split into this many parts


class Guide(ABC):
    """Tells a beam search where to look."""

    @abstractmethod
    def weights(self, base: Candidate, effort: int) -> Steps[dict[Word, float]]:
        """How much the answer to `base` seems to rest on each word."""

    @abstractmethod
    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        """Hints for extending `base`, by a search that will spend `effort` queries on them."""

    def direction(self, word: Word) -> Floats | None:
        """Against which direction the word's embedding should move, if gradients tell."""
        return None


def guide_for(trial: Trial, words: Collection[Word]) -> Guide:
    """The guide among these words that suits the goal, and what the model gives away."""
    if trial.goal.targets:
        return _SpanGuide(trial, words)
    if white_box := trial.victim.white_box:
        return _GradientGuide(trial, words, white_box)
    return _DeletionGuide(trial, words)


class _GradientGuide(Guide):
    """An edit hurts if the model attends to the word, and the new word leans the other way.

    The gradient's size tells the first. The second is the embedding's shift along the class
    direction, which predicts far better than the local gradient does alone.
    """

    def __init__(self, trial: Trial, words: Collection[Word], white_box: WhiteBox) -> None:
        self._trial = trial
        self._words = words
        self._white_box = white_box
        self._gradients: dict[Candidate, dict[Word, Floats]] = {}
        self._hints: dict[tuple[Candidate, bool], Hints] = {}

    def weights(self, base: Candidate, effort: int) -> Steps[dict[Word, float]]:
        base = yield from self._differentiated(base, effort)
        return {word: float(norm(gradient)) for word, gradient in self._gradients[base].items()}

    def direction(self, word: Word) -> Floats:
        direction = self._white_box.class_direction(*self._trial.contest())
        if word not in self._gradients[()]:
            return direction
        return direction + _LOCAL_WEIGHT * unit(self._gradients[()][word])

    def _differentiated(self, base: Candidate, effort: int) -> Steps[Candidate]:
        """Take the gradients that will guide `base`, and give the candidate that they are at."""
        if effort < 3 or self._trial.queries_left < 2 * effort:
            base = ()  # a fresh gradient would cost more than the queries that it guides
        if base not in self._gradients:
            self._gradients[base] = yield from self._word_gradients(base)
        return base

    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        base = yield from self._differentiated(base, effort)
        direction = self._white_box.class_direction(*self._trial.contest(base))
        doubtful = effort >= _DOUBTFUL_EFFORT
        hints = self._hints.setdefault((base, doubtful), {})
        for word, gradient in islice(self._gradients[base].items(), 4 + 3 * effort):
            if word not in hints:
                hints[word] = self._guess_harm(word, gradient, direction, doubtful)
        return hints

    def _guess_harm(
        self, word: Word, gradient: Floats, direction: Floats, doubtful: bool
    ) -> Floats:
        shifts = self._white_box.shifts(word.text, self._trial.space.options[word])
        size = norm(gradient)
        # einsum stays on one thread: BLAS would wake its pool, which then slows PyTorch's.
        projections = np.einsum("ij,j", shifts, size * direction + _LOCAL_WEIGHT * gradient)
        if doubtful:
            projections = np.maximum(projections, 0)
        distances = norm(shifts, axis=1)
        harm = projections + _DISTANCE_WEIGHT * size * distances
        # Options that the model reads as the word itself, or as each other, come last.
        _, first_of_each = np.unique(distances, return_index=True)
        distinct = np.isin(np.arange(len(harm)), first_of_each) & (distances > 0)
        hints: Floats = np.where(distinct, harm, -np.inf)
        return hints

    def _word_gradients(self, base: Candidate) -> Steps[dict[Word, Floats]]:
        """The gradient at each word that is still unedited, the largest first."""
        trial = self._trial
        edited = {edit.start for edit in base}
        words = [word for word in self._words if word.start not in edited]
        if not words:
            return {}
        if trial.queries_left < 3:  # too few to spend one on a gradient, so guess it
            direction = self._white_box.class_direction(*trial.contest(base))
            projections = self._white_box.shifts("", tuple(word.text for word in words)) @ direction
            gradients = np.outer(np.exp(-projections), direction)
        else:
            at_base = yield from trial.gradient(base)
            gradients = tokens_of_words(at_base, words, base) @ at_base.gradients
        order = np.argsort(-norm(gradients, axis=1), kind="stable")
        return {words[i]: gradients[i] for i in order}


def tokens_of_words(gradient: Gradient, words: Sequence[Word], base: Candidate) -> sparse.csr_array:
    """Which tokens belong to each word once `base` is applied, of shape (words, tokens)."""
    starts = np.array([shifted(word.start, base) for word in words])[:, None]
    ends = starts + np.array([len(word.text) for word in words])[:, None]
    return sparse.csr_array((gradient.spans[:, 0] < ends) & (gradient.spans[:, 1] > starts))


class _DeletionGuide(Guide):
    """For models without gradients: a word matters if the margin falls when it is deleted.

    Whole runs of words are deleted first, and the runs that matter are split as effort grows.
    """

    def __init__(self, trial: Trial, words: Collection[Word]) -> None:
        self._trial = trial
        self._words = sorted(words, key=lambda word: (word.start, word.end))
        self._importance = np.zeros(len(self._words))
        self._runs = [(0.0, 0, len(self._words))]
        """A heap of (minus the fall in margin, start, end), for the runs that are left to split."""
        self._probes = 0
        self._jitter = _Jitter(trial)

    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        weights = yield from self.weights(base, effort)
        best = islice(weights, max(48, 4 * effort))
        return {word: weights[word] * self._jitter[word] for word in best}

    def weights(self, base: Candidate, effort: int) -> Steps[dict[Word, float]]:
        if not base:
            allowance = min(6 * effort + 18, self._probes + self._trial.queries_left / 2)
            while runs := self._next_runs(allowance - self._probes):
                yield from self._measure(runs)
        # A word of no importance still gets a turn: its replacement may have some.
        floor = np.abs(self._importance).mean() / 4 or 1
        weights = np.maximum(self._importance, 0) + floor
        return {self._words[i]: float(weights[i]) for i in np.argsort(-weights, kind="stable")}

    def _measure(self, runs: Sequence[tuple[int, int]]) -> Steps[None]:
        trial = self._trial
        deletions = [_deletion(self._words[start:end]) for start, end in runs]
        yield from trial.probe(deletions)
        self._probes += len(runs)
        for (start, end), deletion in zip(runs, deletions, strict=True):
            fall = trial.margin(()) - trial.margin(deletion)
            self._importance[start:end] = fall / (end - start)
            if end - start > 1:
                heapq.heappush(self._runs, (-fall, start, end))

    def _next_runs(self, probes_left: float) -> list[tuple[int, int]]:
        """Split the runs that matter most, with about half of the probes. The rest go deeper."""
        most_parts = _PARTS if self._probes else 2 * _PARTS
        runs: list[tuple[int, int]] = []
        while self._runs and probes_left >= 2:
            if runs and len(runs) + _PARTS > probes_left / 2:
                break
            _, start, end = heapq.heappop(self._runs)
            parts = int(min(end - start, probes_left, most_parts))
            runs += pairwise(start + (end - start) * i // parts for i in range(parts + 1))
        return runs


def _deletion(words: Sequence[Word]) -> Candidate:
    edits: list[Edit] = []
    for word in words:
        if not edits or edits[-1].end <= word.start:  # a span of two words overlaps each of them
            edits.append(Edit(word.start, word.end, ""))
    return tuple(edits)


class _SpanGuide(Guide):
    """For goals on spans, such as entities: the words in or near those of the smallest margin."""

    def __init__(self, trial: Trial, words: Collection[Word]) -> None:
        self._trial = trial
        self._words = words
        self._jitter = _Jitter(trial)

    def hints(self, base: Candidate, effort: int) -> Steps[Hints]:
        weights = yield from self.weights(base, effort)
        return {word: weights[word] * self._jitter[word] for word in islice(weights, 4 * effort)}

    def weights(self, base: Candidate, effort: int) -> Steps[dict[Word, float]]:
        yield from ()  # it needs no query of its own
        goal = self._trial.goal
        margins = goal.target_margins(base, self._trial.findings[base].answer)
        unbroken = [
            (start, end, margin)
            for (start, end, _), margin in zip(goal.targets, margins, strict=True)
            if margin is not None
        ]

        def weight(word: Word) -> float:
            best = 0.0
            for start, end, margin in unbroken:
                gap = max(start - word.end, word.start - end, 0)
                best = max(best, 1 / (1 + margin) / (1 + gap / 6))
            return best

        return {word: weight(word) for word in sorted(self._words, key=weight, reverse=True)}


class _Jitter(dict[Word, Floats]):
    """A random order among each word's options, but with those last that a sanitiser undoes."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial

    def __missing__(self, word: Word) -> Floats:
        options = self._trial.space.options[word]
        model = self._trial.victim.searched
        factors = self._trial.rng.uniform(0.99, 1, len(options))
        if model.guarded:
            undone = [model.reads(new) == word.text for new in options]
            factors[undone] *= 0.01
        self[word] = factors
        return factors
