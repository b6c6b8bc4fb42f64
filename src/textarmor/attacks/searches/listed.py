"""A beam's edits where each word has a short list of replacements."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.beam import Pass
from textarmor.attacks.searches.guides import Hints, guide_for
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit
from textarmor.text.words import Word

_WITH_GRADIENTS = (Pass(2, 1), Pass(4, 1), Pass(8, 2), Pass(16, 3))
_WITHOUT_GRADIENTS = (Pass(3, 1), Pass(12, 2), Pass(64, 3))
_FOR_SPANS = (Pass(4, 1), Pass(12, 2))
LONG_TEXT = 128  # words; past this, the widest pass would take a CPU half a minute for one text


class ListedEdits:
    """The `EditSource` of a trial's options, in the order that its guide suggests."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._guide = guide_for(trial, trial.space.options)

    def passes(self) -> tuple[Pass, ...]:
        trial = self._trial
        passes: tuple[Pass, ...] = _WITHOUT_GRADIENTS
        if trial.goal.targets:
            passes = _FOR_SPANS
        elif trial.victim.white_box:
            passes = _WITH_GRADIENTS
        words = len({word.start for word in trial.space.options})
        return passes[:-1] if trial.victim.white_box and words > LONG_TEXT else passes

    def depth(self) -> int:
        return min(self._trial.max_edits, len(self._trial.space.options))

    def untried(
        self, base: Candidate, effort: int, tried: Collection[Edit]
    ) -> Steps[Iterator[Edit]]:
        hints = yield from self._guide.hints(base, effort)
        edited = {edit.start for edit in base}
        open_hints = {word: hint for word, hint in hints.items() if word.start not in edited}
        return _best_first(self._trial, open_hints, tried)

    def learn(self, base: Candidate, edit: Edit, change: float) -> None:
        """The guide's order stands, whatever the tries show."""


def _best_first(trial: Trial, hints: Hints, tried: Collection[Edit]) -> Iterator[Edit]:
    """New edits, best first. Each try at a word lowers its other options, so that tries spread."""
    tries_at = Counter(edit.start for edit in tried)

    def ranked(word: Word) -> Iterator[tuple[float, Edit]]:
        options = trial.space.options[word]
        tries = tries_at[word.start]
        for i in np.argsort(-hints[word], kind="stable").tolist():
            edit = Edit(word.start, word.end, options[i])
            if edit not in tried:
                hint = float(hints[word][i])
                # `min` keeps a negative hint from rising, and `merge` takes the lowest first.
                yield -min(hint, hint / (1 + tries) ** 0.5), edit
                tries += 1

    return (edit for _, edit in heapq.merge(*map(ranked, hints)))
