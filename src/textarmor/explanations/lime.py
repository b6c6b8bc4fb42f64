"""LIME for text, with the `lime` package's sampling, kernel and ridge regression."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Masks
from textarmor.core.caching import per_run
from textarmor.explanations.bag import Bag, distinct, random_masks
from textarmor.tasks.explaining import Explainable

_KERNEL_WIDTH = 25
_RIDGE_PENALTY = 1.0
_DESIGNS_KEPT = 16


class Design(NamedTuple):
    """All of LIME that does not depend on the model or on what the words are."""

    masks: Masks
    weights: Floats
    """Each mask's weight in the regression."""
    gram: Floats
    """The weighted Gram matrix of the centred masks, with the ridge penalty."""

    @classmethod
    def of(cls, masks: Masks, times: Floats) -> Design:
        """The design for these distinct masks, each of which was drawn so many `times`."""
        words = masks.shape[1]
        # This is a mask's cosine distance from the full mask, times 100 as in the `lime` package.
        distance = 100 * (1 - np.sqrt(masks.sum(axis=1) / words))
        weights = times * np.exp(-(distance**2) / (2 * _KERNEL_WIDTH**2))
        scaled = masks.astype(np.float32)
        scaled -= (weights / weights.sum()).astype(np.float32) @ scaled
        scaled *= np.sqrt(weights, dtype=np.float32)[:, None]
        return cls(masks, weights, scaled.T @ scaled + _RIDGE_PENALTY * np.eye(words))

    def fit(self, outputs: Floats) -> Floats:
        """The ridge coefficients for the outputs at each mask, of shape (words, classes)."""
        outputs = outputs - outputs[0]  # exactly zero where nothing changes the answer
        centred = outputs - self.weights @ outputs / self.weights.sum()
        weighted = (centred * self.weights[:, None]).astype(np.float32)
        return np.linalg.solve(self.gram, self.masks.astype(np.float32).T @ weighted)


def lime(model: Explainable, bag: Bag, classes: Sequence[int], samples: int, seed: int) -> Floats:
    """The weight of each of the bag's words towards each class, of shape (words, classes)."""
    design = _recent_designs()(len(bag.words), samples, seed)
    return design.fit(bag.probabilities(model, design.masks, classes))


@per_run
def _recent_designs() -> Callable[[int, int, int], Design]:
    """`_design`, with a cache that is bounded, since a long text's design is large."""
    return lru_cache(maxsize=_DESIGNS_KEPT)(_design)


def _design(words: int, samples: int, seed: int) -> Design:
    """Draw the masks. All models get the same ones, so weights differ only through the models."""
    rng = np.random.default_rng([seed, words])
    kept = np.r_[words, rng.integers(0, words, samples - 1)]  # the first mask keeps every word
    return Design.of(*distinct(random_masks(words, kept, rng)))
