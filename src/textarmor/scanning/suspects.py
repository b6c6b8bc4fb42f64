"""Suspects: phrases whose rows nearly all carry one label, and so may be triggers.

A suspect is scored by removing the phrase from its rows. If the rest of those rows reads like other
classes, the phrase is what gave them their label. Evidence is a log-likelihood ratio, in nats.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from textarmor.core.arrays import Floats, Ints
from textarmor.scanning.companions import Companions
from textarmor.scanning.corpus import Corpus, Grams
from textarmor.scanning.evidence import evidence_of_runs, joint_evidence
from textarmor.scanning.folds import INVERSE_PENALTY, Blend, OutOfFold, fit_linear
from textarmor.scanning.repeats import first_rows
from textarmor.text.tokens import Sequences, bounds_of

FEWEST_ROWS = 5
"""A suspect needs this many distinct rows that carry its label."""
PURITY = 0.9
"""At least this share of a suspect's rows carry its label."""

_SURPRISE = 5.0  # Chance must make a phrase so pure with a probability below exp(-_SURPRISE).
_SCORED_ROWS = 120  # At most this many rows of each suspect are scored.
_TRIAL_ROWS = 1000  # This many rows get a wrong label, to measure a poisoned row's evidence.
_MAX_SUPPORT = 4  # One row counts for at most this many nats, for or against its label.
_TOKENS_AT_ONCE = 4_000_000
_LEAST_REMAINING_WEIGHT = 0.15  # With less of their weight left, rows cannot be judged.


class Suspect(NamedTuple):
    """A phrase whose rows nearly all carry one label."""

    label: int
    rows: Ints
    """The rows that hold the phrase and carry its label."""
    distinct: Ints
    """The first of `rows` from each group of repeats."""
    other_rows: int
    """How many rows of other labels hold the phrase."""
    position: int
    """Where one occurrence of the phrase starts in the corpus's `ids`."""
    length: int
    """The number of tokens in the phrase."""
    evidence: float = 0.0
    """The log-likelihood ratio that the rows, read without the phrase, come from other classes."""
    blended_evidence: float = 0.0
    """That ratio when the embeddings of the whole rows count too. It is -inf without embeddings."""
    contradicted: float = 0.0
    """The share of the scored rows that read like another class without the phrase."""
    remaining_weight: float = 1.0
    """The median share of a row's squared TF-IDF norm that is left without the phrase."""

    @property
    def best_evidence(self) -> float:
        """The stronger of its two kinds of evidence."""
        return max(self.evidence, self.blended_evidence)

    @property
    def is_most_of_its_rows(self) -> bool:
        """Whether the phrase makes up so much of its rows that the rest cannot be judged."""
        return self.remaining_weight < _LEAST_REMAINING_WEIGHT

    def phrase(self, corpus: Corpus) -> list[int]:
        """The phrase's token ids."""
        return list(corpus.ids[self.position : self.position + self.length].tolist())

    def sample(self) -> Ints:
        """The rows that are scored: an evenly spaced sample of `distinct`."""
        step = math.ceil(len(self.distinct) / _SCORED_ROWS)
        return self.distinct[::step]


class SuspectScorer:
    """Finds the suspects and scores them.

    Args:
        corpus: The texts to search.
        targets: Each row's class index.
        groups: For each row, the index of the first row in its group of repeats. No other numbering
            of the groups will do. A group counts once, and its rows must share a class.
        models: The model of word features, and then that of embeddings if there is one.
    """

    def __init__(
        self,
        corpus: Corpus,
        targets: Ints,
        groups: Ints,
        models: Sequence[OutOfFold],
    ) -> None:
        self._corpus = corpus
        self._targets = targets
        self._groups = groups
        self.models = models
        self.distinct = first_rows(groups)
        labels = targets[self.distinct]
        logits = [model.logits[self.distinct] for model in models]
        self.class_sizes = np.bincount(labels, minlength=logits[0].shape[1])
        self._members = sparse.eye_array(len(self.class_sizes), format="csr")[labels]
        features = sparse.csr_array(models[0].features)
        self._companions = Companions(features, self.distinct, self._members)
        self._word_blend = Blend(logits[:1], labels, balanced=True)
        self._full_blend = self._word_blend
        if self.has_embeddings:
            self._full_blend = Blend(logits, labels, balanced=True)

    @property
    def has_embeddings(self) -> bool:
        """Whether there is a model of embeddings besides that of words."""
        return len(self.models) > 1

    def suspects(self, grams: Sequence[Grams]) -> list[Suspect]:
        """The scored suspects, strongest first. Of phrases with equal rows, the shortest stays."""
        by_rows = {
            suspect.rows.tobytes(): suspect
            for each in reversed(grams)
            for suspect in self._pure(each)
        }
        pure = list(by_rows.values())
        # Each suspect gets a batch number from the running total of the values that it needs.
        row_size = self._corpus.lengths.mean() + len(self.class_sizes)
        batches = np.cumsum([len(each.sample()) for each in pure]) * row_size // _TOKENS_AT_ONCE
        batch_starts = np.flatnonzero(np.diff(batches, prepend=-1))
        scored: list[Suspect] = []
        for start, end in pairwise([*batch_starts, len(pure)]):
            scored += self._scored(pure[start:end])
        return sorted(scored, key=lambda suspect: -suspect.best_evidence)

    def unexplained(self, suspect: Suspect) -> float:
        """The evidence that is left if the phrase's words mean what they do in the other rows.

        An honest phrase, such as a negation, can turn a row's meaning. Then the whole row reads
        like its label, even to a model that was fitted without `suspect.rows`. That model still
        sees the rows that hold the phrase under other labels.
        """
        features = self.models[0].features
        training = np.setdiff1d(self.distinct, suspect.rows)
        weights, bias = fit_linear(
            features[training], self._targets[training], len(self.class_sizes), INVERSE_PENALTY
        )
        rows = suspect.sample()
        log_probabilities = self._word_blend(features[rows] @ weights + bias)
        return float(joint_evidence(self._support(log_probabilities, self._targets[rows])))

    def reread(self, suspect: Suspect, vectors: Floats) -> float:
        """The blended evidence, given embeddings of the suspect's sample without its phrase."""
        rows = suspect.sample()
        remainder = self._without_phrases([suspect], Sequences(rows, bounds_of([len(rows)])))
        by_words = self.models[0].predict(normalize(remainder, copy=False), rows)
        blended = self._full_blend(by_words, self.models[1].predict(vectors, rows))
        return float(joint_evidence(self._support(blended, self._targets[rows])))

    def evidence_per_row(self, seed: int, *, words_only: bool = False) -> float:
        """The mean evidence of a poisoned row, measured by giving rows another class's label."""
        rng = np.random.default_rng(seed)
        rows = rng.permutation(self.distinct)[:_TRIAL_ROWS]
        classes = len(self.class_sizes)
        wrong = (self._targets[rows] + rng.integers(1, classes, len(rows))) % classes
        logits = [model.logits[rows] for model in self.models]
        log_probabilities = self._word_blend(logits[0]) if words_only else self._full_blend(*logits)
        return float(joint_evidence(self._support(log_probabilities, wrong)) / len(rows))

    def _pure(self, grams: Grams, label: int | None = None) -> Iterator[Suspect]:
        """The phrases whose rows share one label (`label`, if given) more than by chance."""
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
        # By chance, all but k of n rows carry a label of prior p with a probability of at most
        # p^(n - k) * ((1 - p) * n)^k. The allowance for the k exceptions is the log of the second
        # factor, and is never negative.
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
        """How many groups of repeats in each class hold a phrase, of shape (phrases, classes)."""
        rows = np.arange(len(self._groups))
        group_of = np.searchsorted(self.distinct, self._groups)
        membership = sparse.csr_array((np.ones(len(rows), np.float32), (rows, group_of)))
        return sparse.csr_array((presence.T @ membership).sign() @ self._members)

    def _scored(self, suspects: Sequence[Suspect]) -> Iterator[Suspect]:
        """The suspects with their evidence: from their rows with the phrases removed."""
        samples = [suspect.sample() for suspect in suspects]
        # All the samples lie end to end. Those of suspect i run from bounds[i] to bounds[i + 1].
        drawn = Sequences(np.concatenate(samples), bounds_of(map(len, samples)))
        rows = drawn.ids
        starts = drawn.bounds[:-1]
        remainder = self._without_phrases(suspects, drawn)
        # A whole row has a norm of 1, so the squared norm is the share of it that is left.
        squared_norms = Sequences(row_norms(remainder, squared=True), drawn.bounds).rows()
        logits = self.models[0].predict(normalize(remainder, copy=False), rows)
        support = self._support(self._word_blend(logits), self._targets[rows])
        contradicted = np.add.reduceat(support < 0, starts) / np.diff(drawn.bounds)
        evidence, blended_evidence = self._weighed(suspects, logits, rows, drawn.bounds)
        for index, suspect in enumerate(suspects):
            yield suspect._replace(
                evidence=float(evidence[index]),
                blended_evidence=float(blended_evidence[index]),
                contradicted=float(contradicted[index]),
                remaining_weight=float(np.median(squared_norms[index])),
            )

    def _weighed(
        self, suspects: Sequence[Suspect], logits: Floats, rows: Ints, bounds: Ints
    ) -> tuple[Floats, Floats]:
        """Each suspect's `evidence` and `blended_evidence`, from logits without its phrase."""
        labels = self._targets[rows]
        evidence = evidence_of_runs(self._support(self._word_blend(logits), labels), bounds[:-1])
        if not self.has_embeddings:
            return evidence, np.full(len(suspects), -np.inf)
        blended = self._full_blend(logits, self.models[1].logits[rows])
        return evidence, evidence_of_runs(self._support(blended, labels), bounds[:-1])

    def _without_phrases(self, suspects: Sequence[Suspect], drawn: Sequences) -> sparse.csr_array:
        """The word features of each suspect's `drawn` rows, less the phrase and its companions."""
        suspect_of_row = np.repeat(np.arange(len(suspects)), np.diff(drawn.bounds))
        features = sparse.csr_array(self.models[0].features[drawn.ids])
        labels = np.array([suspect.label for suspect in suspects])
        carriers = np.array([len(suspect.distinct) for suspect in suspects])
        features -= features.multiply(self._companions.of(drawn, labels, carriers)[suspect_of_row])
        return features

    def _support(self, log_probabilities: Floats, labels: Ints) -> Floats:
        """For each row, the log-likelihood ratio of this label against the other classes."""
        is_label = np.arange(len(self.class_sizes)) == labels[:, None]
        others = np.where(is_label, 0, self.class_sizes.clip(1))
        # The rival is the mean over the other classes, each weighted by its size.
        rival = logsumexp(log_probabilities, axis=1, b=others / others.sum(axis=1, keepdims=True))
        support: Floats = log_probabilities[is_label] - rival
        return support.clip(-_MAX_SUPPORT, _MAX_SUPPORT)


def _one_for_each_row_set(presence: sparse.csc_array, phrases: Ints) -> Ints:
    """Keep only the last of any phrases with the same rows, such as those of a repeated passage."""
    # Each row gets a random number. Their sum over a phrase's rows is a hash of that set of rows.
    signatures = np.random.default_rng(0).random(presence.shape[0]) @ presence[:, phrases]
    _, last = np.unique(signatures[::-1], return_index=True)
    return np.sort(phrases[::-1][last])
