"""The defence against filler: a score for one class that added text can never lower.

Each word has a weight of 0 or more: the log of how much more often the class's texts hold it than
other texts do. A text's score is the sum of its few largest weights. So filler cannot dilute it,
wherever it stands, and a long innocent text does not collect a high score.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Masks
from textarmor.core.input import Text, fields_of
from textarmor.models.architectures.vocabulary import split
from textarmor.text.words import word_spans

_SYMBOL = re.compile(r"[^\w\s]")
_DIGIT = re.compile(r"\d")
_SMOOTHING = 2.0  # imagined texts that hold each word, in the classes' proportions
_FOLDS = 5
_TERM_CHOICES = (5, 3, 2, 1, 8)  # of those that do equally well, the first is taken
_TUNING_ALARMS = (0.005, 0.01, 0.02)  # the false-alarm rates at which the choices are compared
_TELLING_WORDS = 8


def _features(texts: Sequence[str]) -> set[str]:
    """The words, each also with 0 for its digits, and the signs, such as £."""
    joined = " ".join(texts)
    return {*split(joined), *split(_DIGIT.sub("0", joined)), *_SYMBOL.findall(joined)}


@dataclass(frozen=True)
class ClassEvidence:
    """How strongly words speak for the protected class."""

    weights: dict[str, float]
    terms: int
    """How many weights a score adds up."""

    def score(self, texts: Sequence[str]) -> float:
        """The score of all the words of these texts together."""
        return sum(_largest(self.weights, _features(texts), self.terms))

    def telling_words(self, text: str) -> str:
        """The few words that speak most for the class, in their order. If none does, the text."""
        words = dict.fromkeys(text[start:end] for start, end in word_spans(text))
        scores = {word: self.score([word]) for word in words}
        best = set(heapq.nlargest(_TELLING_WORDS, words, key=scores.__getitem__))
        return " ".join(word for word in words if word in best and scores[word]) or text


class FittedEvidence(NamedTuple):
    """The evidence, with the scores that the training rows got while they were held out."""

    evidence: ClassEvidence
    class_scores: Floats
    other_scores: Floats


def fit_evidence(texts: Sequence[Text], in_class: Masks) -> FittedEvidence:
    """Weigh the words, and choose by cross-validation how many of them a score adds up."""
    features = [_features(fields_of(text)) for text in texts]
    most = max(_TERM_CHOICES)
    largest = np.zeros((len(texts), most))
    folds = np.empty(len(texts), int)
    folds[np.argsort(in_class, kind="stable")] = np.arange(len(texts)) % _FOLDS
    for fold in range(_FOLDS):
        kept = folds != fold
        weights = _weights(list(compress(features, kept)), in_class[kept])
        for row in np.flatnonzero(~kept):
            values = _largest(weights, features[row], most)
            largest[row, : len(values)] = values
    scores = {terms: largest[:, :terms].sum(axis=1) for terms in _TERM_CHOICES}
    terms = max(scores, key=lambda terms: _recall(scores[terms], in_class))
    evidence = ClassEvidence(_weights(features, in_class), terms)
    return FittedEvidence(evidence, scores[terms][in_class], scores[terms][~in_class])


def _weights(features: Sequence[set[str]], in_class: Masks) -> dict[str, float]:
    """The positive log-ratios, for the features that two or more of the class's texts hold."""
    share = float(in_class.mean())
    inside = Counter(chain.from_iterable(compress(features, in_class)))
    outside = Counter(chain.from_iterable(compress(features, ~in_class)))
    weights = {}
    for feature, count in sorted(inside.items()):
        ratio = (count / share + _SMOOTHING) / (outside[feature] / (1 - share) + _SMOOTHING)
        if count > 1 and ratio > 1:
            weights[feature] = math.log(ratio)
    return weights


def _largest(weights: dict[str, float], features: set[str], count: int) -> list[float]:
    return heapq.nlargest(count, (weights[each] for each in features if each in weights))


def _recall(scores: Floats, in_class: Masks) -> float:
    alarms = np.quantile(scores[~in_class], 1 - np.array(_TUNING_ALARMS))
    return float((scores[in_class, None] > alarms).mean())
