"""Phrases that keep to one label, each weighed by what its rows say without it."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from textarmor.core.model import Floats, Ints, Masks
from textarmor.language.tokens import Sequences, bounds_of
from textarmor.scanning.corpus import Corpus, Grams
from textarmor.scanning.folds import Blend, OutOfFold

FEWEST_ROWS = 5
PURITY = 0.9
_SURPRISE = 5.0  # nats against so pure a label by chance
_SAMPLE = 120  # rows of a phrase that are weighed
_SHARES = np.array([0.35, 0.6, 0.95])  # of poisoned rows that come from other classes
_TOKENS_AT_ONCE = 4_000_000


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

    def phrase(self, corpus: Corpus) -> list[int]:
        return list(corpus.ids[self.place : self.place + self.length].tolist())

    def stylistic(self, corpus: Corpus) -> bool:
        """Common, and made of function words and punctuation."""
        common = len(self.rows) >= max(20, len(corpus.texts) // 100)
        return common and bool(corpus.grammatical[self.phrase(corpus)].all())


class Scales:
    def __init__(
        self, corpus: Corpus, targets: Ints, models: Sequence[OutOfFold], grammar: Masks
    ) -> None:
        """The first model is of words. `grammar` marks its features that hold a function word."""
        self._corpus, self._targets, self._models, self._grammar = corpus, targets, models, grammar
        logits = [model.logits for model in models]
        self._sizes = np.bincount(targets, minlength=logits[0].shape[1])
        self._members = sparse.eye_array(len(self._sizes), format="csr")[targets]
        self._held = models[0].features.sign().astype(np.int32)  # or each product would convert it
        self._holders = (self._held.T @ self._members).toarray()
        self._everywhere = self._holders.sum(axis=1)
        self._alone = Blend(logits[:1], targets, balanced=True)
        self._both = Blend(logits, targets, balanced=True) if logits[1:] else None

    def suspects(self, grams: Sequence[Grams]) -> list[Suspect]:
        """The strongest first. Of phrases with the same rows, the shortest stands for all."""
        by_rows = {s.rows.tobytes(): s for own in reversed(grams) for s in self._pure(own)}
        pure, weighed = list(by_rows.values()), list[Suspect]()
        samples = list(map(self._sample, pure))
        width = self._corpus.lengths.mean() + len(self._sizes)
        steps = np.cumsum(list(map(len, samples))) * width // _TOKENS_AT_ONCE
        for a, b in pairwise([*np.flatnonzero(np.diff(steps, prepend=-1)), len(pure)]):
            weighed += self._weighed(pure[a:b], samples[a:b])
        return sorted(weighed, key=lambda s: -max(s.evidence, s.in_context))

    def _pure(self, grams: Grams) -> Iterator[Suspect]:
        held = grams.counts.sign().tocsc()
        by_label = sparse.csr_array(held.T @ self._members)
        if not by_label.shape[0]:
            return
        most, sizes = by_label.max(axis=1).toarray().ravel(), by_label.sum(axis=1)
        pure = np.flatnonzero(most >= np.maximum(FEWEST_ROWS, PURITY * sizes))
        # A passage that is repeated holds many phrases with just the same rows. One is enough.
        marks = np.random.default_rng(0).random(held.shape[0]) @ held[:, pure]
        pure = np.sort(pure[::-1][np.unique(marks[::-1], return_index=True)[1]])
        labels, most, sizes = by_label[pure].toarray().argmax(axis=1), most[pure], sizes[pure]
        priors = self._sizes[labels] / len(self._targets)
        allowance = (sizes - most) * np.log((1 - priors) * sizes + 1e-9).clip(0)
        surprising = -most * np.log(priors) - allowance >= _SURPRISE
        for i, label in zip(pure[surprising], labels[surprising].tolist(), strict=True):
            rows = held.indices[held.indptr[i] : held.indptr[i + 1]]
            own = rows[self._targets[rows] == label]
            yield Suspect(label, own, len(rows) - len(own), int(grams.places[i]), grams.length)

    def _sample(self, suspect: Suspect) -> Ints:
        rows = suspect.rows[np.unique(self._corpus.twins[suspect.rows], return_index=True)[1]]
        return rows[:: -(-len(rows) // _SAMPLE)]

    def _weighed(self, suspects: Sequence[Suspect], samples: Sequence[Ints]) -> Iterator[Suspect]:
        """Read each one's rows without it, and without whatever travels with it."""
        drawn = Sequences(np.concatenate(samples), bounds_of(map(len, samples)))
        rows, starts, sizes = drawn.ids, drawn.bounds[:-1], np.diff(drawn.bounds)
        owners = np.repeat(np.arange(len(suspects)), sizes)
        words, *embedded = self._models
        rest = words.features[rows]
        rest -= rest.multiply(self._companions(suspects, drawn)[owners])
        left = Sequences(row_norms(rest, squared=True), drawn.bounds).rows()
        for i, suspect in enumerate(suspects):
            if suspect.stylistic(self._corpus):  # the rest of a template would speak for it too
                own = slice(*rest.indptr[drawn.bounds[i : i + 2]])
                rest.data[own] *= ~self._grammar[rest.indices[own]]
        logits = words.of(normalize(rest, copy=False), rows)
        leans = self._leans(self._alone(logits), rows)
        in_context = np.full(len(suspects), -np.inf)
        if self._both:
            both = self._both(logits, embedded[0].logits[rows])
            in_context = _evidence(self._leans(both, rows), starts)
        evidence, contradicted = (
            _evidence(leans, starts),
            np.add.reduceat(leans < 0, starts) / sizes,
        )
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
        owners, features, shares = counts.row[near], counts.col[near], shares[near]
        labels, carriers = np.array([(s.label, len(s.rows)) for s in suspects])[owners].T
        holders, everywhere = self._holders[features, labels], self._everywhere[features]
        together = shares * carriers
        # The class's usual words are as common in its other rows, and so they stay.
        attached = shares * (self._sizes[labels] - carriers) >= 2 * (holders - together)
        travels = attached & (holders >= 0.8 * everywhere) & (together >= 0.15 * everywhere)
        gone = (shares >= PURITY) | travels
        return sparse.csr_array((gone[gone], (owners[gone], features[gone])), counts.shape)

    def _leans(self, logs: Floats, rows: Ints) -> Floats:
        """The log-likelihood ratio of each row's label against the other classes."""
        labels = self._targets[rows]
        others = np.where(np.arange(len(self._sizes)) == labels[:, None], 0, self._sizes)
        rival = logsumexp(logs, axis=1, b=others / others.sum(axis=1, keepdims=True))
        leans: Floats = logs[np.arange(len(rows)), labels] - rival
        return leans.clip(-4, 4)


def _evidence(leans: Floats, starts: Ints) -> Floats:
    """Likelihood ratios: for an honest phrase one passes x with a chance of at most exp(-x)."""
    ratios = np.log(1 - _SHARES + _SHARES * np.exp(-leans)[:, None])
    evidence: Floats = logsumexp(np.add.reduceat(ratios, starts), axis=1) - np.log(len(_SHARES))
    return evidence
