"""Phrases that keep to one label, each weighed by what its rows say without it."""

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
from textarmor.scanning.folds import Blend, OutOfFold, linear
from textarmor.scanning.repeats import first_rows
from textarmor.text.tokens import Sequences, bounds_of

FEWEST_ROWS = 5
PURITY = 0.9
_SURPRISE = 5.0  # nats against so pure a label by chance
_SAMPLE = 120  # rows of a phrase that are weighed
_TRIAL_ROWS = 1000  # that are given a wrong label, to see how much evidence such a row brings
_SHARES = np.array([0.35, 0.6, 0.95])  # of poisoned rows that come from other classes
_MOST_SUPPORT = 4  # nats that one row can bring
_TOKENS_AT_ONCE = 4_000_000


class Suspect(NamedTuple):
    """A phrase whose rows nearly all carry one label."""

    label: int
    rows: Ints
    """Those that hold it and carry its label."""
    distinct: Ints
    """The same, less repeats."""
    others: int
    """How many rows of other labels hold it."""
    place: int
    length: int
    evidence: float = 0.0
    """The log-likelihood ratio that its rows, read without it, come from other classes."""
    in_context: float = 0.0
    """The same, if the pretrained model's reading of the whole rows counts too."""
    contradicted: float = 0.0
    """The share of its rows that speak for another class without it."""
    rest: float = 1.0
    """The share of its rows' weight that is left without it."""
    template: bool = False

    def phrase(self, corpus: Corpus) -> list[int]:
        """Its token ids."""
        return list(corpus.ids[self.place : self.place + self.length].tolist())

    def sample(self) -> Ints:
        """The rows that are weighed."""
        return self.distinct[:: -(-len(self.distinct) // _SAMPLE)]


class SuspectScorer:
    """Finds the suspects and weighs them. Rows with the same `groups` value count once.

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
        self._models = models
        self._grammar = grammar
        self.distinct = first_rows(groups)
        labels = targets[self.distinct]
        logits = [model.logits[self.distinct] for model in models]
        self.class_sizes = np.bincount(labels, minlength=logits[0].shape[1])
        self._members = sparse.eye_array(len(self.class_sizes), format="csr")[labels]
        features = sparse.csr_array(models[0].features)
        self._held = features.sign().astype(np.int32)  # or each product would convert it
        self._holders = (self._held[self.distinct].T @ self._members).toarray()
        self._everywhere = self._holders.sum(axis=1)
        self._words_alone = Blend(logits[:1], labels, balanced=True)
        self._all_models = Blend(logits, labels, balanced=True) if logits[1:] else self._words_alone

    @property
    def has_embeddings(self) -> bool:
        return len(self._models) > 1

    def suspects(self, grams: Sequence[Grams]) -> list[Suspect]:
        """The strongest first. Of phrases with the same rows, the shortest stands for all."""
        by_rows = {s.rows.tobytes(): s for own in reversed(grams) for s in self._pure(own)}
        pure = list(by_rows.values())
        width = self._corpus.lengths.mean() + len(self.class_sizes)
        batches = np.cumsum([len(s.sample()) for s in pure]) * width // _TOKENS_AT_ONCE
        weighed: list[Suspect] = []
        for start, end in pairwise([*np.flatnonzero(np.diff(batches, prepend=-1)), len(pure)]):
            weighed += self._weighed(pure[start:end])
        return sorted(weighed, key=lambda s: -max(s.evidence, s.in_context))

    def is_stylistic(self, suspect: Suspect) -> bool:
        """Whether it is common, and made of function words and punctuation."""
        common = len(suspect.distinct) >= max(20, len(self.distinct) // 100)
        return common and bool(self._corpus.grammatical[suspect.phrase(self._corpus)].all())

    def unexplained(self, suspect: Suspect) -> float:
        """The evidence that is left if the phrase's words mean what they do in the other rows.

        An honest phrase, such as a negation, can turn a row's meaning. Then the whole row reads
        like its label, to a model that has seen none of the phrase's rows.
        """
        features = self._models[0].features
        learnt = np.setdiff1d(self.distinct, suspect.rows)
        weights, bias = linear(features[learnt], self._targets[learnt], len(self.class_sizes), 2.0)
        rows = suspect.sample()
        logs = self._words_alone(features[rows] @ weights + bias)
        return float(_evidence(self._support(logs, self._targets[rows]), np.array([0]))[0])

    def evidence_per_row(self, seed: int) -> float:
        """What a poisoned row brings on average, found by giving rows another class's label."""
        rng = np.random.default_rng(seed)
        rows = rng.permutation(self.distinct)[:_TRIAL_ROWS]
        classes = len(self.class_sizes)
        wrong = (self._targets[rows] + rng.integers(1, classes, len(rows))) % classes
        logs = self._all_models(*(model.logits[rows] for model in self._models))
        return float(_evidence(self._support(logs, wrong), np.array([0]))[0] / len(rows))

    def _pure(self, grams: Grams) -> Iterator[Suspect]:
        held = grams.counts.sign().tocsc()
        if not held.shape[1]:
            return
        by_label = self._groups_by_label(held)
        most = by_label.max(axis=1).toarray().ravel()
        sizes = by_label.sum(axis=1)
        pure = np.flatnonzero(most >= np.maximum(FEWEST_ROWS, PURITY * sizes))
        # A passage that is repeated holds many phrases with just the same rows. One is enough.
        marks = np.random.default_rng(0).random(held.shape[0]) @ held[:, pure]
        pure = np.sort(pure[::-1][np.unique(marks[::-1], return_index=True)[1]])
        labels = by_label[pure].toarray().argmax(axis=1)
        priors = self.class_sizes[labels] / len(self.distinct)
        allowance = (sizes - most)[pure] * np.log((1 - priors) * sizes[pure] + 1e-9).clip(0)
        surprising = -most[pure] * np.log(priors) - allowance >= _SURPRISE
        for i, label in zip(pure[surprising], labels[surprising].tolist(), strict=True):
            rows = held.indices[held.indptr[i] : held.indptr[i + 1]]
            own = rows[self._targets[rows] == label]
            distinct = own[first_rows(self._groups[own])]
            others = len(rows) - len(own)
            yield Suspect(label, own, distinct, others, int(grams.places[i]), grams.length)

    def _groups_by_label(self, held: sparse.csc_array) -> sparse.csr_array:
        """Of shape (phrases, classes): how many groups of repeats hold the phrase."""
        rows = np.arange(len(self._groups))
        group_of = np.searchsorted(self.distinct, self._groups)
        membership = sparse.csr_array((np.ones(len(rows), np.float32), (rows, group_of)))
        return sparse.csr_array((held.T @ membership).sign() @ self._members)

    def _weighed(self, suspects: Sequence[Suspect]) -> Iterator[Suspect]:
        """Read each one's rows without it, and without whatever travels with it."""
        samples = [suspect.sample() for suspect in suspects]
        drawn = Sequences(np.concatenate(samples), bounds_of(map(len, samples)))
        rows = drawn.ids
        starts = drawn.bounds[:-1]
        sizes = np.diff(drawn.bounds)
        owners = np.repeat(np.arange(len(suspects)), sizes)
        words, *embedded = self._models
        rest = sparse.csr_array(words.features[rows])
        rest -= rest.multiply(self._companions(suspects, drawn)[owners])
        left = Sequences(row_norms(rest, squared=True), drawn.bounds).rows()
        for i, suspect in enumerate(suspects):
            if self.is_stylistic(suspect):  # the rest of a template would speak for it too
                own = slice(*rest.indptr[drawn.bounds[i : i + 2]])
                rest.data[own] *= ~self._grammar[rest.indices[own]]
        logits = words.of(normalize(rest, copy=False), rows)
        support = self._support(self._words_alone(logits), self._targets[rows])
        evidence = _evidence(support, starts)
        contradicted = np.add.reduceat(support < 0, starts) / sizes
        in_context = np.full(len(suspects), -np.inf)
        if embedded:
            logs = self._all_models(logits, embedded[0].logits[rows])
            in_context = _evidence(self._support(logs, self._targets[rows]), starts)
        for i, suspect in enumerate(suspects):
            yield suspect._replace(
                evidence=float(evidence[i]),
                in_context=float(in_context[i]),
                contradicted=float(contradicted[i]),
                rest=float(np.median(left[i])),
            )

    def _companions(self, suspects: Sequence[Suspect], drawn: Sequences) -> sparse.csr_array:
        """Of shape (suspects, features): those that are the phrase, or travel with it."""
        counts = sparse.coo_array(drawn.matrix(len(self._targets)) @ self._held)
        shares = counts.data / np.diff(drawn.bounds)[counts.row]
        near = np.flatnonzero((shares >= PURITY) | ((shares >= 0.2) & (counts.data > 2)))
        owners = counts.row[near]
        features = counts.col[near]
        shares = shares[near]
        labels, carriers = np.array([(s.label, len(s.distinct)) for s in suspects])[owners].T
        holders = self._holders[features, labels]
        everywhere = self._everywhere[features]
        together = shares * carriers
        # The class's usual words are as common in its other rows, and so they stay.
        attached = shares * (self.class_sizes[labels] - carriers) >= 2 * (holders - together)
        travels = attached & (holders >= 0.8 * everywhere) & (together >= 0.15 * everywhere)
        gone = (shares >= PURITY) | travels
        return sparse.csr_array((gone[gone], (owners[gone], features[gone])), counts.shape)

    def _support(self, logs: Floats, labels: Ints) -> Floats:
        """For each row, the log-likelihood ratio of this label against the other classes."""
        is_own = np.arange(len(self.class_sizes)) == labels[:, None]
        others = np.where(is_own, 0, self.class_sizes.clip(1))
        rival = logsumexp(logs, axis=1, b=others / others.sum(axis=1, keepdims=True))
        support: Floats = logs[is_own] - rival
        return support.clip(-_MOST_SUPPORT, _MOST_SUPPORT)


def _evidence(support: Floats, starts: Ints) -> Floats:
    """Likelihood ratios: for an honest phrase one passes x with a chance of at most exp(-x)."""
    ratios = np.log(1 - _SHARES + _SHARES * np.exp(-support)[:, None])
    evidence: Floats = logsumexp(np.add.reduceat(ratios, starts), axis=1) - np.log(len(_SHARES))
    return evidence
