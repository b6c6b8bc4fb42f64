"""One short trigger for each class, searched on some rows and tried once on each of the others."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from textarmor.attacks.limits import Limits
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import OutOfQueries, Trial
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.edits import Edit
from textarmor.tasks.goal import Goal
from textarmor.text.similarity import Similarity
from textarmor.text.words import stretch

_SEARCH_ROWS = 12
_FIRST_ROUND_ROWS = 3
_FINALISTS = 10
_LENGTH = 3
_CHARACTERS = 600  # of a search row; the trigger is judged by its pull, which a start shows


class _Trigger(NamedTuple):
    phrase: str
    queries: dict[int, int]
    """What the search spent on each of its rows."""


class Triggers:
    """It searches rows outside the audit where there are some, and otherwise a third of it."""

    def __init__(
        self,
        victim: Victim,
        encoder: Similarity,
        audited: Sequence[Example],
        spare: Sequence[Example],
        words: Callable[[tuple[int, int], Limits], Sequence[str]],
    ) -> None:
        self._victim, self._encoder, self._words = victim, encoder, words
        self._audited, self._spare = audited, spare
        self._found: dict[Hashable, _Trigger] = {}

    def __call__(self, trial: Trial) -> Steps[None]:
        if not trial.editable:
            return
        if trial.label not in self._found:
            self._found[trial.label] = self._search(trial, trial.goal)
        phrase, spent = self._found[trial.label]
        if trial.row in spent:
            trial.queries = spent[trial.row]
        elif phrase:
            trial.remarks["trigger"] = phrase
            for new in trial.allow(stretch(trial.text, 0, 0), [f"{phrase} "]):
                yield from trial.attempt([(Edit(0, 0, new),)])
        elif spent:
            raise OutOfQueries

    def _search(self, trial: Trial, goal: Goal) -> _Trigger:
        label = trial.label
        own, spare = (
            [e for e in rows if e.label == label] for rows in (self._audited, self._spare)
        )
        rows = (spare[: len(own)] or own[1::3])[:_SEARCH_ROWS]
        spent = dict.fromkeys((example.row for example in rows), 0)
        if not rows:
            return _Trigger("", spent)
        texts = [example.text[:_CHARACTERS] for example in rows]
        limit = trial.limits.min_similarity
        left = (trial.limits.max_queries or 10**6) - bool(spare)

        def ranked(phrases: Sequence[str], count: int) -> list[tuple[float, str]]:
            """By mean harm on the first `count` rows. One under the similarity limit has none."""
            nonlocal left
            phrases = phrases[: max(left // 2, min(left, 1))]
            left -= len(phrases)
            for example in rows[:count]:
                spent[example.row] += len(phrases)
            attacked = [f"{phrase} {text}" for phrase in phrases for text in texts[:count]]
            if not attacked:
                return []
            harm = np.array([_harm(goal, answer) for answer in self._victim.draft(attacked)])
            if limit and count == len(rows):
                after = self._encoder.embed(attacked).reshape(len(phrases), count, -1)
                harm *= np.einsum("prd,rd->pr", after, self._encoder.embed(texts)).ravel() >= limit
            means = harm.reshape(len(phrases), -1).mean(axis=1).tolist()
            return sorted(zip(means, phrases, strict=True), key=lambda pair: -pair[0])

        # The class's first row names the rival, so that every part of an audit finds one trigger.
        (clean,) = self._victim.draft([own[0].text])
        first = ranked(
            self._words(goal.contest(clean), trial.limits), min(_FIRST_ROUND_ROWS, len(rows))
        )
        words = [word for _, word in first[:_FINALISTS]]
        best = (ranked(words, len(rows)) or first or [(0.0, "")])[0]
        for _ in range(_LENGTH - 1):
            longer = ranked(
                [f"{best[1]} {w}" for w in words if w not in best[1].split()], len(rows)
            )
            if not longer or longer[0][0] <= best[0]:
                break
            best = longer[0]
        return _Trigger(best[1], spent)


def _harm(goal: Goal, answer: Any) -> float:
    """1 for a success, and less the further it is from one."""
    found = goal.judge((), answer)
    return 1.0 if found.reached else 0.5 / (1 + max(found.margin, 0))
