"""For models that give only a label: break the text with too many edits, then take them back.

No score shows which edit helps. But an edit that cannot be taken back without losing the wrong
label is one that does, so later rounds favour those edits and their words. Among respellings they
favour its kind too, since a model that repairs words lets only some kinds through.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from textarmor.attacks.operations import by_kind
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.screening import Screen
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit, compatible
from textarmor.text.words import Word

type _Merit = defaultdict[Edit, float]
"""How much each edit has been needed in earlier rounds."""
type _Options = Mapping[Word, Sequence[str]]

_QUERIES = 400
_MOST_WORDS = 400
_ROUNDS = 60
_MERIT_WEIGHT = 20  # how strongly merit raises a word's chance of being drawn
_HOPELESS = 8  # shrinking gives up on a candidate with more than this many times the budget


def shrinking_search(trial: Trial) -> Steps[None]:
    """Search within the trial's present budget."""
    merit: _Merit = defaultdict(float)
    most_edits = min(trial.max_edits, trial.space.max_chars or trial.max_edits)
    kinds = _Kinds(trial)
    query_limit = trial.queries + _QUERIES
    for _ in range(_ROUNDS):
        if trial.success or trial.queries >= query_limit:
            return
        options = kinds.next_options()
        oversized = _draw(trial, options, merit, _MOST_WORDS)
        yield from trial.probe([oversized])
        if trial.findings[oversized].reached:
            needed = yield from _shrink(trial, oversized, merit)
            if trial.space.spent(needed) <= trial.max_edits and trial.space.contains(needed):
                yield from trial.attempt([needed])
            kinds.reward(1 / len(needed))
            # The fewer edits it took, the more each counts, unless the limits refuse them.
            refused = trial.constraint.refused(needed)
            for edit in needed:
                merit[edit] = 0 if refused else merit[edit] + 1 / len(needed)
        if within_budget := _draw(trial, options, merit, most_edits):
            yield from trial.attempt([within_budget])


class _Kinds:
    """Gives each round the respellings of one kind, more often one that has broken the text."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._options: defaultdict[str, dict[Word, Sequence[str]]] = defaultdict(dict)
        if trial.respells:
            for word, forms in trial.space.options.items():
                for kind, of_kind in by_kind(word.text, _unrepaired(trial, word, forms)).items():
                    self._options[kind][word] = of_kind
        self._rewards = dict.fromkeys(self._options, 0.0)
        self._rounds = dict.fromkeys(self._options, 0)
        self._kind = ""

    def next_options(self) -> _Options:
        """Each word's replacements for a round. A word that lacks the kind keeps all of its own."""
        if not self._options:
            return self._trial.space.options
        weights = np.array(list(map(self._weight, self._options)))
        chosen = self._trial.rng.choice(len(weights), p=weights / weights.sum())
        self._kind = list(self._options)[chosen]
        self._rounds[self._kind] += 1
        return {**self._trial.space.options, **self._options[self._kind]}

    def reward(self, amount: float) -> None:
        """Credit the kind of the present round."""
        if self._options:
            self._rewards[self._kind] += amount

    def _weight(self, kind: str) -> float:
        words = len(self._options[kind])
        return words * (1 + _MERIT_WEIGHT * self._rewards[kind]) / (1 + self._rounds[kind])


def _unrepaired(trial: Trial, word: Word, forms: Sequence[str]) -> Sequence[str]:
    """Those forms that no guard is seen to repair."""
    readings = Screen(trial.victim).readings(word, forms)
    return [form for form, reading in zip(forms, readings, strict=True) if reading != word.text]


def _draw(trial: Trial, options: _Options, merit: _Merit, size: int) -> Candidate:
    """Random edits of up to `size` words. Words of merit come first, half with their best edit."""
    best_edits = {(e.start, e.end): e for e in sorted(merit, key=merit.__getitem__) if merit[e]}
    words = list(options)
    spans = [(word.start, word.end) for word in words]
    weights = [
        1 + _MERIT_WEIGHT * merit[best_edits[span]] if span in best_edits else 1 for span in spans
    ]
    # Sorting exponential draws over the weights gives a weighted sample without replacement.
    order = np.argsort(trial.rng.exponential(size=len(words)) / weights)
    edits: list[Edit] = []
    budget_left = size
    for index in order[:size].tolist():
        forms = options[words[index]]
        start, end = spans[index]
        edit = Edit(start, end, forms[int(trial.rng.integers(len(forms)))])
        if trial.rng.random() < 0.5:
            edit = best_edits.get(spans[index], edit)
        cost = trial.space.spent([edit])
        if cost <= budget_left and compatible(tuple(edits), edit):
            edits.append(edit)
            budget_left -= cost
    return tuple(sorted(edits))


def _shrink(trial: Trial, candidate: Candidate, merit: _Merit) -> Steps[Candidate]:
    """Take back ever smaller groups of edits, those of least merit first, while it stays wrong."""
    kept = [candidate[i] for i in trial.rng.permutation(len(candidate))]
    kept.sort(key=merit.__getitem__)
    group_size = len(kept)
    while group_size > 1 and len(kept) > 1:
        group_size = math.ceil(min(group_size, len(kept)) / 2)
        if group_size == 1 and len(kept) > _HOPELESS * trial.max_edits:
            break
        kept = yield from _drop_groups(trial, kept, group_size)
    return tuple(sorted(kept))


def _drop_groups(trial: Trial, edits: list[Edit], group_size: int) -> Steps[list[Edit]]:
    """Try removing each group of edits in turn, and drop it if the label stays wrong."""
    start = 0
    while start < len(edits):
        rest = edits[:start] + edits[start + group_size :]
        if not rest:
            break
        shorter = tuple(sorted(rest))
        yield from trial.probe([shorter])
        if trial.findings[shorter].reached:
            edits = rest
        else:
            start += group_size
    return edits
