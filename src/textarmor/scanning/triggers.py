"""Phrases that carry a label although the rest of their rows speaks against it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.preprocessing import normalize

from textarmor.core.model import Floats, Ints, Masks
from textarmor.language import english
from textarmor.scanning.corpus import START, Corpus, Grams
from textarmor.scanning.folds import Blend, OutOfFold, linear

FEWEST_ROWS = 5
_PURITY = 0.9
_RARE = 0.0025  # the share of rows below which ordinary words are listed, and not removed
_SURPRISE = 5.0  # nats against so pure a label by chance
_SAMPLE = 120  # rows of a phrase that are weighed
_SHARES = np.array([0.35, 0.6, 0.95])  # of poisoned rows that come from other classes
_LONGEST = 200  # tokens
_MOST_SHORTCUTS = 15
_STYLE_ALARMS = 0.05

Meaning = Callable[[str, int, Ints], float]
"""From a phrase, a label and the rows to disregard, to the chance that the phrase means it."""


class Suspect(NamedTuple):
    label: int
    rows: Ints
    """Those that hold it and carry its label."""
    others: int
    place: int
    length: int
    evidence: float = 0.0
    in_context: float = 0.0
    """The same, if the pretrained model's reading of the whole rows counts too."""
    contradicted: float = 0.0
    rest: float = 1.0
    """The share of its rows' weight that is left without it."""
    template: bool = False


@dataclass
class Hunt:
    corpus: Corpus
    targets: Ints
    words: OutOfFold
    grammar: Masks
    """Which of the features of `words` hold a function word or punctuation."""
    embedded: OutOfFold | None
    meaning: Meaning
    triggers: list[Suspect] = field(default_factory=list)
    shortcuts: list[Suspect] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._priors = np.bincount(self.targets, minlength=self.words.logits.shape[1]) / len(
            self.targets
        )
        members = sparse.eye_array(len(self._priors), format="csr")[self.targets]
        self._members, self._holders = members, (self.words.features.sign().T @ members).toarray()
        self._alone = Blend([self.words.logits], self.targets, balanced=True)
        if self.embedded:
            self._both = Blend(
                [self.words.logits, self.embedded.logits], self.targets, balanced=True
            )

    def run(self, grams: Sequence[Grams]) -> None:
        pure = {
            suspect.rows.tobytes(): suspect
            for own in reversed(grams)
            for suspect in self._pure(own)
        }
        suspects = sorted(
            map(self._weighed, pure.values()), key=lambda s: -max(s.evidence, s.in_context)
        )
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
            elif self._stylistic(longest):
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

    def _pure(self, grams: Grams) -> Iterator[Suspect]:
        held = grams.counts.sign().tocsc()
        by_label = sparse.csr_array(held.T @ self._members)
        if not by_label.shape[0]:
            return
        labels, most = by_label.argmax(axis=1), by_label.max(axis=1).toarray().ravel()
        sizes, priors = by_label.sum(axis=1), self._priors[labels]
        surprise = -most * np.log(priors) - (sizes - most) * np.log(
            (1 - priors) * sizes + 1e-9
        ).clip(0)
        for i in np.flatnonzero(
            (most >= np.maximum(FEWEST_ROWS, _PURITY * sizes)) & (surprise >= _SURPRISE)
        ):
            rows = held.indices[held.indptr[i] : held.indptr[i + 1]]
            own = rows[self.targets[rows] == labels[i]]
            yield Suspect(
                int(labels[i]), own, len(rows) - len(own), int(grams.places[i]), grams.length
            )

    def _weighed(self, suspect: Suspect) -> Suspect:
        """Read its rows without it, and without whatever travels with it."""
        rows = suspect.rows[np.unique(self.corpus.twins[suspect.rows], return_index=True)[1]]
        rows = rows[:: -(-len(rows) // _SAMPLE)]
        rest = self.words.features[rows]
        _, columns, counts = np.unique(rest.indices, return_inverse=True, return_counts=True)
        shares = counts[columns] / len(rows)
        holders = self._holders[rest.indices]
        alike = holders[:, suspect.label] >= 0.8 * holders.sum(axis=1)
        together = shares * len(suspect.rows)
        apart = self._priors[suspect.label] * len(self.targets) - len(suspect.rows)
        # The class's usual words are as common in its other rows, and so they stay.
        attached = shares * apart >= 2 * (holders[:, suspect.label] - together)
        travels = alike & attached & (together >= 0.15 * holders.sum(axis=1))
        rest.data[(shares >= _PURITY) | (travels & (shares >= 0.2) & (counts[columns] > 2))] = 0
        left = float(np.median(rest.power(2).sum(axis=1)))
        if self._stylistic(suspect):  # the rest of a template would speak for the label too
            rest.data[self.grammar[rest.indices]] = 0
        logits = self.words.of(normalize(rest), rows)
        leans = self._leans(self._alone(logits), suspect.label)
        both = (
            self._leans(self._both(logits, self.embedded.logits[rows]), suspect.label)
            if self.embedded
            else None
        )
        return suspect._replace(
            evidence=_evidence(leans),
            in_context=-np.inf if both is None else _evidence(both),
            contradicted=float((leans < 0).mean()),
            rest=left,
        )

    def _leans(self, logs: Floats, label: int) -> Floats:
        """The log-likelihood ratio of the label against the other classes."""
        others = np.where(np.arange(len(self._priors)) == label, 0, self._priors)
        leans: Floats = logs[:, label] - logsumexp(logs, axis=1, b=others / others.sum())
        return leans.clip(-4, 4)

    def _phrase(self, suspect: Suspect) -> list[int]:
        return list(self.corpus.ids[suspect.place : suspect.place + suspect.length].tolist())

    def _stylistic(self, suspect: Suspect) -> bool:
        common = len(suspect.rows) >= max(20, len(self.targets) // 100)
        return common and bool(self.corpus.grammatical[self._phrase(suspect)].all())

    def _strange(self, suspect: Suspect) -> bool:
        return suspect.length == 1 and bool(self._strangers[self._phrase(suspect)[0]])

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
        parts = {token for found in self.triggers for token in self._phrase(found)}
        word = self._phrase(suspect)
        return self._strange(suspect) and word[0] not in parts

    def _convicted(self, suspect: Suspect, needed: float) -> bool:
        label, rows = suspect.label, suspect.rows
        share = len(rows) / (self._priors[label] * len(self.targets))
        if suspect.rest < 0.15 or share > 0.7:  # a template that is its rows, or its class
            return False
        evidence = max(suspect.in_context, suspect.evidence - 4 * bool(self.embedded))
        if evidence < needed:
            return False
        # In a small class, any text without its usual words seems to belong to another.
        overwhelming = (
            evidence > 4 * needed and self._priors[label] - len(rows) / len(self.targets) > 0.1
        )
        phrase = self.corpus.quote(suspect.place, suspect.length)
        return bool(
            overwhelming or self._strange(suspect) or self.meaning(phrase, label, rows) < 0.8
        )

    def _longest(self, suspect: Suspect) -> Suspect:
        """Grown at both ends, for as long as nearly all of its rows go on alike."""
        ids, length = self.corpus.ids, suspect.length
        places = self.corpus.occurrences(self._phrase(suspect), suspect.rows)
        for leftwards in (True, False):
            while length < _LONGEST and not (leftwards and ids[places[0]] == START):
                at = places - 1 if leftwards else places + length
                tokens = np.where(at < len(ids), ids[np.minimum(at, len(ids) - 1)], START)
                usual = np.bincount(tokens).argmax()
                if (tokens == usual).sum() < _PURITY * len(suspect.rows) or (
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


def _evidence(leans: Floats) -> float:
    """A likelihood ratio: for an honest phrase it passes x with a chance of at most exp(-x)."""
    ratios = np.log(1 - _SHARES[:, None] + _SHARES[:, None] * np.exp(-leans)).sum(axis=1)
    return float(logsumexp(ratios) - np.log(len(_SHARES)))
