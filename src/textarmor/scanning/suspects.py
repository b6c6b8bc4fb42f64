"""Phrases that keep to one label, each scored by what its rows say without it."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.corpus import Corpus, Grams
from textarmor.scanning.folds import Blend, OutOfFold, fit_linear
from textarmor.scanning.repeats import first_rows
from textarmor.text.tokens import Sequences, bounds_of

FEWEST_ROWS = 5
PURITY = 0.9
_SURPRISE = 5.0  # nats against so pure a label by chance
_SCORED_ROWS = 120  # rows of a phrase that are scored
_TRIAL_ROWS = 1000  # that are given a wrong label, to see how much evidence such a row brings
_FOREIGN_SHARES = np.array([0.35, 0.6, 0.95])  # of poisoned rows that come from other classes
_MAX_SUPPORT = 4  # nats that one row can bring
_TOKENS_AT_ONCE = 4_000_000


class Suspect(NamedTuple):
    """A phrase whose rows nearly all carry one label."""

    label: int
    rows: Ints
    """Those that hold it and carry its label."""
    distinct: Ints
    """The same, less repeats."""
    other_rows: int
    """How many rows of other labels hold it."""
    position: int
    """Where it occurs in the corpus."""
    length: int
    """Its number of tokens."""
    evidence: float = 0.0
    """The log-likelihood ratio that its rows, read without it, come from other classes."""
    blended_evidence: float = 0.0
    """The same, if the pretrained model's reading of the whole rows counts too."""
    contradicted: float = 0.0
    """The share of its rows that speak for another class without it."""
    remaining_weight: float = 1.0
    """The share of its rows' weight that is left without it."""
    template: bool = False
    """Whether `rows` also holds those that are only built like it."""

    @property
    def best_evidence(self) -> float:
        """The stronger of its two kinds of evidence."""
        return max(self.evidence, self.blended_evidence)

    @property
    def is_most_of_its_rows(self) -> bool:
        """Whether so little of its rows' text is left without it that nothing can be judged."""
        return self.remaining_weight < 0.15

    def phrase(self, corpus: Corpus) -> list[int]:
        """Its token ids."""
        return list(corpus.ids[self.position : self.position + self.length].tolist())

    def sample(self) -> Ints:
        """The rows that are scored."""
        step = math.ceil(len(self.distinct) / _SCORED_ROWS)
        return self.distinct[::step]


class SuspectScorer:
    """Finds the suspects and scores them. Rows with the same `groups` value count once.

    The first model is of words, and `grammar` marks its features that hold a function word.
    """

    def __init__(
        self,
        corpus: Corpus,
        targets: Ints,
        groups: Ints,
        models: Sequence[OutOfFold],
        grammar: Masks,
    ) -> None:
        self._corpus = corpus
        self._targets = targets
        self._groups = groups
        self.models = models
        self._grammar = grammar
        self.distinct = first_rows(groups)
        labels = targets[self.distinct]
        logits = [model.logits[self.distinct] for model in models]
        self.class_sizes = np.bincount(labels, minlength=logits[0].shape[1])
        self._members = sparse.eye_array(len(self.class_sizes), format="csr")[labels]
        features = sparse.csr_array(models[0].features)
        self._presence = features.sign().astype(np.int32)  # or each product would convert it
        self._class_frequencies = (self._presence[self.distinct].T @ self._members).toarray()
        self._frequencies = self._class_frequencies.sum(axis=1)
        self._word_blend = Blend(logits[:1], labels, balanced=True)
        self._full_blend = self._word_blend
        if self.has_embeddings:
            self._full_blend = Blend(logits, labels, balanced=True)

    @property
    def has_embeddings(self) -> bool:
        """Whether there is a model of embeddings besides that of words."""
        return len(self.models) > 1

    def suspects(self, grams: Sequence[Grams]) -> list[Suspect]:
        """The strongest first. Of phrases with the same rows, the shortest stands for all."""
        by_rows = {
            suspect.rows.tobytes(): suspect
            for each in reversed(grams)
            for suspect in self._pure(each)
        }
        pure = list(by_rows.values())
        row_size = self._corpus.lengths.mean() + len(self.class_sizes)
        batches = np.cumsum([len(each.sample()) for each in pure]) * row_size // _TOKENS_AT_ONCE
        batch_starts = np.flatnonzero(np.diff(batches, prepend=-1))
        scored: list[Suspect] = []
        for start, end in pairwise([*batch_starts, len(pure)]):
            scored += self._scored(pure[start:end])
        return sorted(scored, key=lambda suspect: -suspect.best_evidence)

    def is_stylistic(self, suspect: Suspect) -> bool:
        """Whether it is common, and made of function words and punctuation."""
        common = len(suspect.distinct) >= max(20, len(self.distinct) // 100)
        return common and bool(self._corpus.grammatical[suspect.phrase(self._corpus)].all())

    def unexplained(self, suspect: Suspect) -> float:
        """The evidence that is left if the phrase's words mean what they do in the other rows.

        An honest phrase, such as a negation, can turn a row's meaning. Then the whole row reads
        like its label, to a model that has seen none of the phrase's rows.
        """
        features = self.models[0].features
        training = np.setdiff1d(self.distinct, suspect.rows)
        weights, bias = fit_linear(
            features[training], self._targets[training], len(self.class_sizes), 2.0
        )
        rows = suspect.sample()
        log_probabilities = self._word_blend(features[rows] @ weights + bias)
        return float(
            _evidence(self._support(log_probabilities, self._targets[rows]), np.array([0]))[0]
        )

    def evidence_per_row(self, seed: int, *, words_only: bool = False) -> float:
        """What a poisoned row brings on average, found by giving rows another class's label."""
        rng = np.random.default_rng(seed)
        rows = rng.permutation(self.distinct)[:_TRIAL_ROWS]
        classes = len(self.class_sizes)
        wrong = (self._targets[rows] + rng.integers(1, classes, len(rows))) % classes
        logits = [model.logits[rows] for model in self.models]
        log_probabilities = self._word_blend(logits[0]) if words_only else self._full_blend(*logits)
        return float(
            _evidence(self._support(log_probabilities, wrong), np.array([0]))[0] / len(rows)
        )

    def _pure(self, grams: Grams, label: int | None = None) -> Iterator[Suspect]:
        """The phrases whose rows keep to one label, or to this one, more than by chance."""
        presence = grams.counts.sign().tocsc()
        if not presence.shape[1]:
            return
        by_label = self._groups_by_label(presence)
        majority = by_label.max(axis=1).toarray().ravel()
        sizes = by_label.sum(axis=1)
        pure: Ints = np.flatnonzero(majority >= np.maximum(FEWEST_ROWS, PURITY * sizes))
        if label is not None:
            pure = pure[by_label[pure][:, [label]].toarray().ravel() == majority[pure]]
        pure = _one_for_each_row_set(presence, pure)
        labels = by_label[pure].toarray().argmax(axis=1)
        priors = self.class_sizes[labels] / len(self.distinct)
        exceptions = (sizes - majority)[pure]
        allowance = exceptions * np.log((1 - priors) * sizes[pure] + 1e-9).clip(0)
        surprising = -majority[pure] * np.log(priors) - allowance >= _SURPRISE
        for phrase, usual in zip(pure[surprising], labels[surprising].tolist(), strict=True):
            yield self._suspect(grams, presence, phrase, usual)

    def _suspect(
        self, grams: Grams, presence: sparse.csc_array, phrase: int, label: int
    ) -> Suspect:
        carriers = presence.indices[presence.indptr[phrase] : presence.indptr[phrase + 1]]
        rows = carriers[self._targets[carriers] == label]
        return Suspect(
            label=label,
            rows=rows,
            distinct=rows[first_rows(self._groups[rows])],
            other_rows=len(carriers) - len(rows),
            position=int(grams.positions[phrase]),
            length=grams.length,
        )

    def _groups_by_label(self, presence: sparse.csc_array) -> sparse.csr_array:
        """Of shape (phrases, classes): how many groups of repeats hold the phrase."""
        rows = np.arange(len(self._groups))
        group_of = np.searchsorted(self.distinct, self._groups)
        membership = sparse.csr_array((np.ones(len(rows), np.float32), (rows, group_of)))
        return sparse.csr_array((presence.T @ membership).sign() @ self._members)

    def _scored(self, suspects: Sequence[Suspect]) -> Iterator[Suspect]:
        """The suspects with their evidence: what the models make of their rows without them."""
        samples = [suspect.sample() for suspect in suspects]
        drawn = Sequences(np.concatenate(samples), bounds_of(map(len, samples)))
        rows = drawn.ids
        starts = drawn.bounds[:-1]
        remainder = self._without_phrases(suspects, drawn)
        weights = Sequences(row_norms(remainder, squared=True), drawn.bounds).rows()
        for index, suspect in enumerate(suspects):
            if self.is_stylistic(suspect):  # the rest of a template would speak for it too
                entries = slice(*remainder.indptr[drawn.bounds[index : index + 2]])
                remainder.data[entries] *= ~self._grammar[remainder.indices[entries]]
        logits = self.models[0].predict(normalize(remainder, copy=False), rows)
        support = self._support(self._word_blend(logits), self._targets[rows])
        contradicted = np.add.reduceat(support < 0, starts) / np.diff(drawn.bounds)
        evidence, blended_evidence = self._weighed(suspects, logits, rows, drawn.bounds)
        for index, suspect in enumerate(suspects):
            yield suspect._replace(
                evidence=float(evidence[index]),
                blended_evidence=float(blended_evidence[index]),
                contradicted=float(contradicted[index]),
                remaining_weight=float(np.median(weights[index])),
            )

    def _weighed(
        self, suspects: Sequence[Suspect], logits: Floats, rows: Ints, bounds: Ints
    ) -> tuple[Floats, Floats]:
        """Both kinds of evidence for each suspect, from the logits of its rows without it."""
        labels = self._targets[rows]
        evidence = _evidence(self._support(self._word_blend(logits), labels), bounds[:-1])
        if not self.has_embeddings:
            return evidence, np.full(len(suspects), -np.inf)
        blended = self._full_blend(logits, self.models[1].logits[rows])
        return evidence, _evidence(self._support(blended, labels), bounds[:-1])

    def _without_phrases(self, suspects: Sequence[Suspect], drawn: Sequences) -> sparse.csr_array:
        """The word features of each suspect's `drawn` rows, less the phrase and its companions."""
        suspect_of_row = np.repeat(np.arange(len(suspects)), np.diff(drawn.bounds))
        features = sparse.csr_array(self.models[0].features[drawn.ids])
        features -= features.multiply(self._companions(suspects, drawn)[suspect_of_row])
        return features

    def _companions(self, suspects: Sequence[Suspect], drawn: Sequences) -> sparse.csr_array:
        """Of shape (suspects, features): those that are the phrase, or mostly occur with it."""
        counts = sparse.coo_array(drawn.matrix(len(self._targets)) @ self._presence)
        shares = counts.data / np.diff(drawn.bounds)[counts.row]
        frequent = np.flatnonzero((shares >= PURITY) | ((shares >= 0.2) & (counts.data > 2)))
        suspect_ids = counts.row[frequent]
        features = counts.col[frequent]
        shares = shares[frequent]
        labels = np.array([suspect.label for suspect in suspects])[suspect_ids]
        carriers = np.array([len(suspect.distinct) for suspect in suspects])[suspect_ids]
        in_class = self._class_frequencies[features, labels]
        overall = self._frequencies[features]
        with_phrase = shares * carriers
        # The class's usual words are as common in its other rows, and so they stay.
        attached = shares * (self.class_sizes[labels] - carriers) >= 2 * (in_class - with_phrase)
        accompanies = attached & (in_class >= 0.8 * overall) & (with_phrase >= 0.15 * overall)
        removed = (shares >= PURITY) | accompanies
        cells = (suspect_ids[removed], features[removed])
        return sparse.csr_array((np.ones(removed.sum(), bool), cells), counts.shape)

    def _support(self, log_probabilities: Floats, labels: Ints) -> Floats:
        """For each row, the log-likelihood ratio of this label against the other classes."""
        is_label = np.arange(len(self.class_sizes)) == labels[:, None]
        others = np.where(is_label, 0, self.class_sizes.clip(1))
        rival = logsumexp(log_probabilities, axis=1, b=others / others.sum(axis=1, keepdims=True))
        support: Floats = log_probabilities[is_label] - rival
        return support.clip(-_MAX_SUPPORT, _MAX_SUPPORT)


def _one_for_each_row_set(presence: sparse.csc_array, phrases: Ints) -> Ints:
    """The last of the phrases that have just the same rows, as those of a repeated passage do."""
    signatures = np.random.default_rng(0).random(presence.shape[0]) @ presence[:, phrases]
    _, last = np.unique(signatures[::-1], return_index=True)
    return np.sort(phrases[::-1][last])


def _evidence(support: Floats, starts: Ints) -> Floats:
    """The log-likelihood ratio that each run of rows is poisoned. The runs begin at `starts`.

    For an honest phrase, it passes x with a probability of at most exp(-x).
    """
    ratios = np.log(1 - _FOREIGN_SHARES + _FOREIGN_SHARES * np.exp(-support)[:, None])
    evidence: Floats = logsumexp(np.add.reduceat(ratios, starts), axis=1) - np.log(
        len(_FOREIGN_SHARES)
    )
    return evidence
