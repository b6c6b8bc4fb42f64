"""LIME for text, with the `lime` package's sampling, kernel and ridge regression."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Masks
from textarmor.explanations.bag import Bag, distinct, random_masks
from textarmor.tasks.classification.model import Classifier

_KERNEL_WIDTH = 25
_ALPHA = 1.0


class Design(NamedTuple):
    """All of LIME that does not depend on the model or on what the words are."""

    masks: Masks
    weights: Floats
    gram: Floats

    @classmethod
    def of(cls, masks: Masks, times: Floats) -> Design:
        words = masks.shape[1]
        distance = 100 * (1 - np.sqrt(masks.sum(axis=1) / words))
        weights = times * np.exp(-(distance**2) / (2 * _KERNEL_WIDTH**2))
        scaled = masks.astype(np.float32)
        scaled -= (weights / weights.sum()).astype(np.float32) @ scaled
        scaled *= np.sqrt(weights, dtype=np.float32)[:, None]
        return cls(masks, weights, scaled.T @ scaled + _ALPHA * np.eye(words))

    def fit(self, outputs: Floats) -> Floats:
        """The ridge coefficients, of shape (words, classes)."""
        outputs = outputs - outputs[0]  # exactly zero where nothing changes the answer
        centred = outputs - self.weights @ outputs / self.weights.sum()
        weighted = (centred * self.weights[:, None]).astype(np.float32)
        return np.linalg.solve(self.gram, self.masks.astype(np.float32).T @ weighted)


@lru_cache(maxsize=16)
def design(words: int, samples: int, seed: int) -> Design:
    """The same for every model, so that two models' weights differ only through the models."""
    rng = np.random.default_rng([seed, words])
    kept = np.r_[words, rng.integers(0, words, samples - 1)]
    return Design.of(*distinct(random_masks(words, kept, rng)))


def lime(model: Classifier, bag: Bag, classes: Sequence[int], samples: int, seed: int) -> Floats:
    plan = design(len(bag.words), samples, seed)
    return plan.fit(bag.probabilities(model, plan.masks, classes))
