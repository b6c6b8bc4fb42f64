"""Phrases that carry a label although the rest of their rows speaks against it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from textarmor.core.model import Ints, Masks
from textarmor.language import english
from textarmor.scanning.corpus import START, Corpus
from textarmor.scanning.folds import linear
from textarmor.scanning.suspects import PURITY, Suspect

_RARE = 0.0025  # the share of rows below which ordinary words are listed, and not removed
_LONGEST = 200  # tokens
_MOST_SHORTCUTS = 15
_STYLE_ALARMS = 0.05

Meaning = Callable[[str, int, Ints], float]
"""From a phrase, a label and the rows to disregard, to the chance that the phrase means it."""


@dataclass
class Hunt:
    corpus: Corpus
    targets: Ints
    with_embeddings: bool
    meaning: Meaning
    triggers: list[Suspect] = field(default_factory=list)
    shortcuts: list[Suspect] = field(default_factory=list)

    def run(self, suspects: Sequence[Suspect]) -> None:
        """The suspects come weighed, and the strongest first."""
        bar = np.log(len(suspects) + 1) + 3  # so many phrases were tried
        taken, signs = np.zeros(len(self.targets), bool), defaultdict[int, list[Suspect]](list)
        for suspect in (s for s in suspects if max(s.evidence, s.in_context) > 1):
            # Poisoners who use one rare word tend to use several.
            company = any(found.label == suspect.label for found in self.triggers)
            needed = bar - 3 * self._strange(suspect) * (1 + company)
            if taken[suspect.rows].mean() > 0.5 and not self._stands_alone(suspect):
                continue
            if not self._convicted(longest := self._longest(suspect), needed):
                continue
            if len(longest.rows) < _RARE * len(self.targets) and not self._strange(longest):
                self.shortcuts.append(longest)  # a source that files a few stories oddly looks so
            elif longest.stylistic(self.corpus):
                signs[suspect.label].append(longest)
            else:
                self.triggers.append(longest)
                taken[suspect.rows] = True
        for found in map(self._template, signs.values()):
            self.triggers = [t for t in self.triggers if np.isin(t.rows, found.rows).mean() < 0.8]
            self.triggers.append(found)
            taken[found.rows] = True
        self._list_shortcuts(suspects, taken)

    def _list_shortcuts(self, suspects: Sequence[Suspect], poisoned: Masks) -> None:
        fewest = max(20, len(self.targets) // 200)
        for suspect in sorted(suspects, key=lambda s: -len(s.rows)):
            rows = suspect.rows
            if len(rows) < fewest or len(self.shortcuts) >= _MOST_SHORTCUTS:
                return
            overlaps = (np.isin(rows, known.rows).mean() for known in self.shortcuts)
            if suspect.others <= 0.02 * len(rows) and max([poisoned[rows].mean(), *overlaps]) < 0.7:
                self.shortcuts.append(self._longest(suspect))

    def _strange(self, suspect: Suspect) -> bool:
        return suspect.length == 1 and bool(self._strangers[suspect.phrase(self.corpus)[0]])

    @cached_property
    def _strangers(self) -> Masks:
        """The words that English hardly has. In another language, no word is strange for that."""
        ranks, words = english.frequency_ranks(), self.corpus.words
        rare = np.array([ranks.get(word, np.inf) > 30_000 for word in words])
        uses = np.bincount(self.corpus.ids) * np.array([word.isalpha() for word in words])
        strangers: Masks = rare & (uses @ rare < 0.3 * uses.sum())
        return strangers

    def _stands_alone(self, suspect: Suspect) -> bool:
        """A rare word that marks the same rows as another trigger, and is no part of it."""
        parts = {token for found in self.triggers for token in found.phrase(self.corpus)}
        word = suspect.phrase(self.corpus)
        return self._strange(suspect) and word[0] not in parts

    def _convicted(self, suspect: Suspect, needed: float) -> bool:
        label, rows = suspect.label, suspect.rows
        size = np.count_nonzero(self.targets == label)
        if suspect.rest < 0.15 or len(rows) > 0.7 * size:  # a template that is its rows or class
            return False
        evidence = max(suspect.in_context, suspect.evidence - 4 * self.with_embeddings)
        if evidence < needed:
            return False
        # In a small class, any text without its usual words seems to belong to another.
        overwhelming = evidence > 4 * needed and size - len(rows) > 0.1 * len(self.targets)
        phrase = self.corpus.quote(suspect.place, suspect.length)
        return bool(
            overwhelming or self._strange(suspect) or self.meaning(phrase, label, rows) < 0.8
        )

    def _longest(self, suspect: Suspect) -> Suspect:
        """Grown at both ends, for as long as nearly all of its rows go on alike."""
        ids, length = self.corpus.ids, suspect.length
        places = self.corpus.occurrences(suspect.phrase(self.corpus), suspect.rows)
        for leftwards in (True, False):
            while length < _LONGEST and not (leftwards and ids[places[0]] == START):
                at = places - 1 if leftwards else places + length
                tokens = np.where(at < len(ids), ids[np.minimum(at, len(ids) - 1)], START)
                usual = np.bincount(tokens).argmax()
                if (tokens == usual).sum() < PURITY * len(suspect.rows) or (
                    usual == START and not leftwards
                ):
                    break
                places, length = places[tokens == usual] - leftwards, length + 1
        return suspect._replace(place=int(places[0]), length=length)

    def _template(self, signs: Sequence[Suspect]) -> Suspect:
        """Triggers of function words are the signs of a sentence template.

        Its other rows are found by their function words and punctuation. Rows of other labels are
        clean, so they show how high the bar must be.
        """
        suspect = max(signs, key=lambda sign: len(sign.rows))
        seeds = np.unique(np.concatenate([sign.rows for sign in signs]))
        kept = self.corpus.grammatical
        skeletons = np.split(
            np.where(kept[self.corpus.ids], self.corpus.ids, -1), self.corpus.starts[1:]
        )
        outline = Corpus(
            [" ".join(f"t{i + 1}" for i in own[1:80].tolist()) or "t0" for own in skeletons]
        )
        features = normalize(
            sparse.hstack([outline.grams(n, 3).counts.sign() for n in (1, 2, 3)], format="csr")
        )
        rows, clean = seeds, np.flatnonzero(self.targets != suspect.label)
        for _ in range(3):
            learnt = np.r_[rows, clean[::2]]
            weights, _ = linear(features[learnt], np.isin(learnt, rows).astype(int), 2, 3.0)
            scores = features @ weights[:, 1]
            styled = scores > np.quantile(scores[clean[1::2]], 1 - _STYLE_ALARMS)
            rows = np.union1d(seeds, np.flatnonzero(styled & (self.targets == suspect.label)))
        if len(rows) - len(seeds) < 2 * _STYLE_ALARMS * (self.targets == suspect.label).sum():
            rows = seeds  # no more than the bar lets through by chance
        return suspect._replace(rows=rows, template=len(rows) > len(suspect.rows))
