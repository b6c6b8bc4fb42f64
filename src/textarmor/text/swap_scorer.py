"""Which swaps of an English word people would accept.

The scorer is a logistic regression on the candidates' features and on their products in pairs.
`scripts/fit_swap_scorer.py` fits it to the ratings of Swords (Lee et al. 2021, CC BY 3.0).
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
from textarmor.text.swap_candidates import CandidatePool, Candidates
from textarmor.text.words import Word, match_case

LEAST_LIKING = 0.4  # chosen on the curve that the fitting script prints


class Swap(NamedTuple):
    """What is known of a replacement that the scorer accepts."""

    liking: float
    """The share of people who are expected to use it in the word's place."""
    is_synonym: bool
    """Whether WordNet has it as a synonym."""
    is_predicted: bool
    """Whether the masked model proposed it."""


type Swaps = dict[str, Swap]
"""A word's accepted replacements, in its letter case, the best liked first."""


class Regression(NamedTuple):
    """The scorer's learned numbers."""

    means: dict[str, float]
    deviations: dict[str, float]
    intercept: float
    weights: list[float]
    """One for each column of `terms`."""

    def terms(self, features: Mapping[str, Floats]) -> Floats:
        """For each candidate, its standardised features, and then their products in pairs."""
        columns = [(features[key] - self.means[key]) / self.deviations[key] for key in self.means]
        standard = np.stack(columns, axis=1)
        first, second = np.triu_indices(len(columns))
        return np.hstack([standard, standard[:, first] * standard[:, second]])

    def likings(self, features: Mapping[str, Floats]) -> Floats:
        """For each candidate, the share of people who are expected to use it."""
        logits = self.intercept + np.einsum("ij,j", self.terms(features), self.weights)
        likings: Floats = expit(logits)
        return likings


class SwapScorer:
    """Finds the accepted swaps of words where they stand. All attacks of a run share its work."""

    def __init__(self, pool: CandidatePool, regression: Regression) -> None:
        self._pool = pool
        self._regression = regression
        self._swaps: defaultdict[str, dict[int, Swaps]] = defaultdict(dict)
        """For each text, the swaps of the words that were asked about, by where they start."""

    def swaps(self, texts: Sequence[tuple[Word, ...]]) -> list[dict[Word, Swaps]]:
        """For the given words of each text, their accepted replacements."""
        known = self._swaps
        new = [tuple(w for w in words if w.start not in known[w.source]) for words in texts]
        found = {word: self._accepted(word, pool) for word, pool in self._pool.candidates(new)}
        for word in chain.from_iterable(new):
            known[word.source][word.start] = found.get(word, {})
        return [{word: known[word.source][word.start] for word in words} for words in texts]

    def preference(self, text: str, candidate: Candidate) -> float:
        """The log of the chance that a person would make all of these swaps.

        An edit that `swaps` has not given, such as one of an earlier audit, is liked least.
        """
        chosen = (self._swaps[text].get(edit.start, {}).get(edit.new) for edit in candidate)
        return sum(log(swap.liking if swap else LEAST_LIKING) for swap in chosen)

    def _accepted(self, word: Word, candidates: Candidates) -> Swaps:
        likings = self._regression.likings(candidates.features)
        swaps = {}
        for i in np.argsort(-likings, kind="stable")[: np.sum(likings >= LEAST_LIKING)]:
            form = candidates.forms[i]
            swaps[match_case(form, word.text)] = Swap(
                liking=float(likings[i]),
                is_synonym=bool(candidates.features["meant"][i]),
                is_predicted=form in candidates.predicted,
            )
        return swaps


@per_run
def load_swap_scorer(device: torch.device) -> SwapScorer:
    """The run's scorer."""
    numbers = json.loads((files("textarmor.text") / "resources/swap_scorer.json").read_bytes())
    return SwapScorer(CandidatePool(load_masked_lm(device, ENGLISH)), Regression(**numbers))
