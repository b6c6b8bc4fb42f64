"""Which swaps of an English word people would accept.

A swap's liking is the share of people who are expected to use it. A first regression shortlists
each word's candidates. A second one, with dearer evidence, gives the liking of the few that a
search asks about. `scripts/fit_swap_scorer.py` fits both to the ratings of Swords (Lee et al. 2021,
CC BY 3.0).
"""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import chain
from math import log
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from textarmor.core.arrays import Floats
from textarmor.core.caching import per_run
from textarmor.core.edits import Candidate
from textarmor.text.languages.english import ENGLISH
from textarmor.text.masked_lm import load_masked_lm
from textarmor.text.similarity import load_similarity
from textarmor.text.swap_candidates import CandidatePool, Candidates
from textarmor.text.swap_fit import Placed, fit_features
from textarmor.text.words import Word, match_case

# The fitting script prints what other thresholds give. docs/word-swaps.md tells how these were set.
LEAST_PROMISE = 0.33
LEAST_LIKING = 0.52


class Swap(NamedTuple):
    """What is known of a shortlisted replacement."""

    evidence: Floats
    """The first regression's features, and then its estimate of the liking: the promise."""
    is_synonym: bool
    """Whether WordNet has it as a synonym."""
    is_predicted: bool
    """Whether the masked model proposed it."""


type Shortlist = dict[str, Swap]
"""A word's promising replacements, in its letter case, the best first."""


class Regression(NamedTuple):
    """A logistic regression on standardised features."""

    means: dict[str, float]
    deviations: dict[str, float]
    has_products: bool
    """Whether the product of each pair of features is a term too."""
    intercept: float
    weights: list[float]
    """One for each column of `terms`."""

    def terms(self, features: Mapping[str, Floats]) -> Floats:
        """For each swap, its standardised features, and then any products."""
        columns = [(features[key] - self.means[key]) / self.deviations[key] for key in self.means]
        standard = np.stack(columns, axis=1)
        if not self.has_products:
            return standard
        first, second = np.triu_indices(len(columns))
        return np.hstack([standard, standard[:, first] * standard[:, second]])

    def predict(self, features: Mapping[str, Floats]) -> Floats:
        """For each swap, the share of people who are expected to use it."""
        logits = self.intercept + np.einsum("ij,j", self.terms(features), self.weights)
        shares: Floats = expit(logits)
        return shares


class SwapScorer:
    """Finds and scores the swaps of words where they stand. A run's attacks share its work."""

    def __init__(self, device: torch.device) -> None:
        numbers = json.loads((files("textarmor.text") / "resources/swap_scorer.json").read_bytes())
        self._first = Regression(**numbers["promise"])
        self._second = Regression(**numbers["liking"])
        self._masked_model = load_masked_lm(device, ENGLISH)
        self._similarity = load_similarity(device)
        self._pool = CandidatePool(self._masked_model)
        self._shortlists: defaultdict[str, dict[int, Shortlist]] = defaultdict(dict)
        """For each text, those of the words that were asked about, by where they start."""
        self._likings: dict[Placed, float] = {}

    def shortlists(self, texts: Sequence[tuple[Word, ...]]) -> list[dict[Word, Shortlist]]:
        """For the given words of each text, their promising replacements."""
        known = self._shortlists
        new = [tuple(w for w in words if w.start not in known[w.source]) for words in texts]
        found = {word: self._shortlist(word, pool) for word, pool in self._pool.candidates(new)}
        for word in chain.from_iterable(new):
            known[word.source][word.start] = found.get(word, {})
        return [{word: known[word.source][word.start] for word in words} for words in texts]

    def likings(self, swaps: Sequence[Placed]) -> list[float]:
        """The liking of each swap. One that no shortlist holds has 0."""
        unknown = [swap for swap in dict.fromkeys(swaps) if swap not in self._likings]
        listed = {placed: swap for placed in unknown if (swap := self._listed(placed))}
        if new := list(listed):
            evidence = np.stack([swap.evidence for swap in listed.values()], axis=1)
            features = dict(zip([*self._first.means, "promise"], evidence, strict=True))
            features |= fit_features(new, self._masked_model, self._similarity)
            self._likings |= zip(new, self._second.predict(features).tolist(), strict=True)
        return [self._likings.get(swap, 0.0) for swap in swaps]

    def accepts(self, swaps: Sequence[Placed]) -> list[bool]:
        """Whether each swap is liked well enough to stand in a success."""
        return [liking >= LEAST_LIKING for liking in self.likings(swaps)]

    def preference(self, text: str, candidate: Candidate) -> float:
        """The log of the chance that a person would make all of these swaps."""
        likings = self.likings([(text, edit) for edit in candidate])
        return sum(log(liking) if liking else -np.inf for liking in likings)

    def _listed(self, placed: Placed) -> Swap | None:
        text, edit = placed
        return self._shortlists[text].get(edit.start, {}).get(edit.new)

    def _shortlist(self, word: Word, candidates: Candidates) -> Shortlist:
        promises = self._first.predict(candidates.features)
        columns = [*(candidates.features[key] for key in self._first.means), promises]
        shortlist = {}
        for i in np.argsort(-promises, kind="stable")[: np.sum(promises >= LEAST_PROMISE)]:
            form = candidates.forms[i]
            shortlist[match_case(form, word.text)] = Swap(
                evidence=np.array([column[i] for column in columns]),
                is_synonym=bool(candidates.features["meant"][i]),
                is_predicted=form in candidates.predicted,
            )
        return shortlist


@per_run
def load_swap_scorer(device: torch.device) -> SwapScorer:
    """The run's scorer."""
    return SwapScorer(device)
