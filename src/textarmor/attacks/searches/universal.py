"""One short trigger for each class, searched on some rows and tried once on each of the others."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from textarmor.attacks.limits import Limits
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import OutOfQueries, Trial
from textarmor.attacks.victim import Victim
from textarmor.core.arrays import Floats
from textarmor.core.dataset import Example
from textarmor.core.edits import Edit
from textarmor.tasks.model import Answer
from textarmor.text.similarity import Similarity
from textarmor.text.words import stretch

_SEARCH_ROWS = 12
_FIRST_ROUND_ROWS = 3
_FINALISTS = 10
_MOST_WORDS = 3
_CHARACTERS = 600  # of a search row; its start is enough to show a trigger's effect


class _Trigger(NamedTuple):
    phrase: str
    queries: dict[int, int]
    """What the search spent on each of its rows."""


class _Scored(NamedTuple):
    phrase: str
    harm: float


class Triggers:
    """The search of the `universal` attack.

    A trigger is learnt on `spare` rows, which are outside the audit. Without any, it is learnt on
    a third of the `audited` ones, and those are then left untested. `words` gives the words to
    build it from, for a class to bring down and a class to overtake it.
    """

    def __init__(
        self,
        victim: Victim,
        encoder: Similarity,
        audited: Sequence[Example],
        spare: Sequence[Example],
        words: Callable[[tuple[int, int], Limits], Sequence[str]],
    ) -> None:
        self._victim = victim
        self._encoder = encoder
        self._audited = audited
        self._spare = spare
        self._words = words
        self._by_label: dict[Hashable, _Trigger] = {}

    def __call__(self, trial: Trial) -> Steps[None]:
        if not trial.editable:
            return
        if trial.label not in self._by_label:
            self._by_label[trial.label] = self._learn(trial)
        trigger = self._by_label[trial.label]
        if trial.row in trigger.queries:
            trial.queries = trigger.queries[trial.row]
        elif trigger.phrase:
            trial.remarks["trigger"] = trigger.phrase
            for prefix in trial.space.allow(stretch(trial.text, 0, 0), [f"{trigger.phrase} "]):
                yield from trial.attempt([(Edit(0, 0, prefix),)])
        elif trigger.queries:
            raise OutOfQueries

    def _learn(self, trial: Trial) -> _Trigger:
        audited = [example for example in self._audited if example.label == trial.label]
        spare = [example for example in self._spare if example.label == trial.label]
        examples = (spare[: len(audited)] or audited[1::3])[:_SEARCH_ROWS]
        if not examples:
            return _Trigger("", {})
        allowance = trial.limits.max_queries or 10**6
        if spare:
            allowance -= 1  # for trying the trigger
        # The class's first row names the rival, so that every part of an audit finds one trigger.
        (clean,) = self._victim.draft([audited[0].input.edited()])
        words = self._words(trial.goal.contest(clean), trial.limits)
        search = _PhraseSearch(trial, self._encoder, examples, allowance)
        return _Trigger(search.best_phrase(words), search.queries)


class _PhraseSearch:
    """A greedy search for the phrase that harms some examples most, in `allowance` queries each."""

    def __init__(
        self, trial: Trial, encoder: Similarity, examples: Sequence[Example], allowance: int
    ) -> None:
        self._trial = trial
        self._encoder = encoder
        self._examples = [example._replace(text=example.text[:_CHARACTERS]) for example in examples]
        self._queries_left = allowance
        self.queries = {example.row: 0 for example in examples}

    def best_phrase(self, words: Sequence[str]) -> str:
        """The best word, and more while they help. It is empty if nothing could be tried."""
        first_round = self._ranked(words, self._examples[:_FIRST_ROUND_ROWS])
        if not first_round:
            return ""
        finalists = [scored.phrase for scored in first_round[:_FINALISTS]]
        best = (self._ranked(finalists, self._examples) or first_round)[0]
        for _ in range(_MOST_WORDS - 1):
            unused = [word for word in finalists if word not in best.phrase.split()]
            longer = self._ranked([f"{best.phrase} {word}" for word in unused], self._examples)
            if not longer or longer[0].harm <= best.harm:
                break
            best = longer[0]
        return best.phrase

    def _ranked(self, phrases: Sequence[str], examples: Sequence[Example]) -> list[_Scored]:
        """As many phrases as half of the queries left allow, the most harmful first."""
        affordable = max(self._queries_left // 2, min(self._queries_left, 1))
        phrases = phrases[:affordable]
        if not phrases:
            return []
        self._queries_left -= len(phrases)
        for example in examples:
            self.queries[example.row] += len(phrases)
        means = self._harms(phrases, examples).mean(axis=1).tolist()
        return sorted(map(_Scored, phrases, means, strict=True), key=lambda scored: -scored.harm)

    def _harms(self, phrases: Sequence[str], examples: Sequence[Example]) -> Floats:
        """Each phrase's harm to each example, of shape (phrases, examples).

        In a round over all the examples, a text under the similarity limit counts as no harm.
        """
        attacked = [
            example.input._replace(text=f"{phrase} {example.text}")
            for phrase in phrases
            for example in examples
        ]
        answers = self._trial.victim.draft([each.edited() for each in attacked])
        harms = np.array([self._harm(answer) for answer in answers]).reshape(len(phrases), -1)
        min_similarity = self._trial.limits.min_similarity
        if min_similarity and len(examples) == len(self._examples):
            after = self._encoder.embed([each.text for each in attacked])
            before = self._encoder.embed([example.text for example in examples])
            cosines = np.einsum("prd,rd->pr", after.reshape(*harms.shape, -1), before)
            harms *= cosines >= min_similarity
        return harms

    def _harm(self, answer: Answer) -> float:
        """1 for a success, and less the further the answer is from one."""
        finding = self._trial.goal.judge((), answer)
        return 1.0 if finding.reached else 0.5 / (1 + max(finding.margin, 0))
